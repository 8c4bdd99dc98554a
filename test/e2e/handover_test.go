//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/tenantgate/tenantgate/test/stack"
)

// TestFaultsWithoutABalancer has the API server call one replica directly, as on a control-plane node.
func TestFaultsWithoutABalancer(t *testing.T) {
	// The replicas reach the API server as in a pod before kube-proxy runs: only the local address answers.
	admin, direct := as(t, "admin"), configOf(t, as(t, "admin")).Host
	unreachable := withToken(t, admin.can("-n tenantgate-system create token tenantgate"))
	unreachable.can("config set-cluster demo --server=https://" + stack.FreeAddress())
	successor := func(flags ...string) *stack.Gate {
		next := lab.Gate.Successor(uniqueName(), append([]string{
			"--log-level=info", "--log-decisions=none", "--kubeconfig=" + unreachable.Kubeconfig,
			"--local-api-server=" + strings.TrimPrefix(direct, "https://"),
		}, flags...)...)
		t.Cleanup(next.Kill)
		return next
	}
	stopGate(t)
	ok(t, lab.Gate.Up(t.Context()))
	serving := lab.Gate
	handOver := func() {
		next := successor()
		ok(t, next.Up(t.Context()))
		if code := serving.Terminate(); code != 0 {
			t.Errorf("the old replica exited with %d", code)
		}
		serving = next
	}
	runFaults(t, []fault{
		{"replace a replica that does not share its port", "acme globex", handOver},
		{"hand the port over, five times", "", func() {
			for range 5 {
				handOver()
			}
			if strings.Contains(serving.Log(), "level=ERROR") {
				t.Errorf("a healthy start has logged an error:\n%s", serving.Log())
			}
		}},
		{"start a successor that cannot become ready", "", func() {
			blind := successor("--local-api-server=")
			ok(t, blind.Start())
			if time.Sleep(3 * time.Second); !blind.Running() || blind.Ready(t.Context()) == nil {
				t.Errorf("it does not wait:\n%s", blind.Log())
			}
			blind.Terminate()
		}},
		{"start a successor whose new port is taken", "", func() {
			blocked := successor("--ops-listen=" + strings.TrimPrefix(direct, "https://"))
			if err := blocked.Up(t.Context()); err == nil || !strings.Contains(err.Error(), "address already in use") {
				t.Errorf("got %v", err)
			}
		}},
		{"stop the API server for 2 minutes", "acme globex", func() { catchesUp(t, serving) }},
	})
}

func catchesUp(t *testing.T, replica *stack.Gate) {
	const outage, promised = 2 * time.Minute, 5 * time.Second
	admin := as(t, "admin")
	decides := func(user, tenant, namespace string, want bool) error {
		status, err := replica.Authorize(t.Context(),
			authenticationv1.UserInfo{Username: user, Groups: []string{"tenant:" + tenant}},
			authorizationv1.ResourceAttributes{Verb: "get", Resource: "pods", Namespace: namespace})
		if err == nil && status.Allowed != want {
			err = fmt.Errorf("%s gets %+v", user, status)
		}
		return err
	}
	admin.can("-n acme-data create rolebinding leaver --clusterrole=view --user=leaver")
	soon(t, func() error { return decides("leaver", "acme", "acme-data", true) })

	logged := len(replica.Log())
	lab.ControllerManager.Kill() // its own informers would take a minute to catch up
	lab.APIServer.Kill()
	time.Sleep(outage)
	shows(t, must(replica.Readiness(t.Context()))(t), "[-]behind", "")
	if age := must(replica.Metric(t.Context(), "tenantgate_snapshot_age_seconds"))(t); age < 100 {
		t.Errorf("the snapshot's age is %.0f s", age)
	}
	if log := replica.Log()[logged:]; strings.Count(log, "\n") > 50 || !strings.Contains(log, "lost a watch") {
		t.Errorf("the outage has logged:\n%s", log)
	}

	ok(t, lab.APIServer.Up(t.Context()))
	returned := time.Now()
	admin.sending(ours("Tenant", "newcomer", "{}")).can("create --validate=false -f -")
	// This replaces the binding's subject, so it is a grant and a revocation.
	admin.can("-n acme-data patch rolebinding leaver -p", `{"subjects": [{"kind": "User", "name": "joiner"}]}`)
	soon(t, func() error {
		status, err := replica.Authorize(
			t.Context(),
			authenticationv1.UserInfo{Username: "anybody", Groups: []string{"tenant:newcomer"}},
			authorizationv1.ResourceAttributes{
				Verb:     "get",
				Group:    "tenantgate.io",
				Resource: "tenants",
				Name:     "newcomer",
			},
		)
		if err == nil && !status.Allowed {
			err = errors.New(status.Reason)
		}
		return errors.Join(
			err,
			decides("joiner", "acme", "acme-data", true),
			decides("leaver", "acme", "acme-data", false),
		)
	})
	took := time.Since(returned)
	if t.Logf("changes were in force %.1f s after the API server's return", took.Seconds()); took > promised {
		t.Errorf("that is more than %s", promised)
	}
	ok(t, lab.ControllerManager.Start())
	admin.can("-n acme-data delete rolebinding leaver")
	admin.can("delete tenant newcomer --wait=false")
}
