//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/tenantgate/tenantgate/internal/testworld"
)

func TestTenantWarnsAndThenDenies(t *testing.T) {
	owner, _ := newTenant(t, "strict", "", 1)
	const rules, create = `deny contains "not today"`, "-n strict-0 create configmap x --dry-run=server " +
		"--warnings-as-errors"
	policy := func(enforcement string) string {
		return testworld.Rego("tenant-strict", "closed", "match: {operations: ['*']}, enforcement: "+enforcement, rules)
	}
	owner.sending(testworld.Rego("tenant-strict", "broken", "", "deny if  nope(1)")).
		cannot("line 2, column 10: undefined function nope", "apply -f -")
	owner.can("-n strict-0 create configmap old")

	owner.apply(policy("warn"))
	owner.soonCannot(`Warning: policy "tenant-strict/closed": not today`, create)
	owner.can("-n strict-0 create configmap warned")
	owner.soonSees("InEffect", "-n tenant-strict get regopolicy closed", readyReason)
	owner.apply(policy("enforce"))
	owner.soonCannot(`denied the request: policy "tenant-strict/closed": not today`, create)
	owner.cannot("not today", "-n strict-0 delete configmap old")
	as(t, "acme-alice").can(strings.Replace(create, "strict-0", "acme-web", 1))
	as(t, "admin").sees("ConfigMap/old", "tenantgate audit --tenant strict")

	owner.apply(
		testworld.Rego("tenant-strict", "blind", "target: authorization, match: {resources: [secrets, regopolicies]}",
			rules))
	owner.soonCannot("not today", "-n strict-0 get secrets")
	owner.can("delete ns strict-0")
	owner.can("-n tenant-strict delete regopolicies --all")
}

func TestGatekeeperEverywhereWithInventory(t *testing.T) {
	admin := as(t, "admin")
	admin.can("create ns unowned")
	admin.apply(must(lab.Tenantgate(t.Context(), "manifests", "--url="+lab.Gate.URL, "--admit-everywhere"))(t))
	t.Cleanup(func() { admin.apply(lab.Manifests); admin.can("-n tenantgate-system delete regopolicies --all") })
	admin.apply(admin.sending(`
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
spec:
  crd: {spec: {names: {kind: UniqueName}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package unique
      violation[{"msg": "taken"}] { data.inventory.namespace[_]["networking.k8s.io/v1"].Ingress[input.review.name] }
---
{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: UniqueName, metadata: {name: all}, spec: {match: {name: "site*"}}}
`).can("tenantgate import gatekeeper -"))
	admin.can("-n acme-web create ingress site --rule=/=web:80")
	admin.soonCannot("taken", "-n unowned create ingress site --rule=/=web:80 --dry-run=server")
	admin.cannot("taken", "create priorityclass site --dry-run=server")
	admin.can("-n kube-system create ingress site --rule=/=web:80 --dry-run=server")
	admin.can("-n acme-web delete ingress site")
	admin.soonCan("-n unowned create ingress site --rule=/=web:80")
}

func TestRunawayRegoHurtsOnlyItsTenant(t *testing.T) {
	const phase = 8 * time.Second
	wild, wildClient := newTenant(t, "wild", "", 1)
	tame, tameClient := newTenant(t, "tame", "", 1)
	write := func(client *kubernetes.Clientset, namespace, name, data string) error {
		_, err := client.CoreV1().ConfigMaps(namespace).Create(t.Context(),
			&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{"big": data}},
			metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	}
	tame.apply(testworld.Rego("tenant-tame", "names", "", `deny if input.review.name == "bad"`))
	tame.soonCannot("denied", "-n tame-0 create configmap bad --dry-run=server")
	p99 := func() time.Duration {
		var took []time.Duration
		for end := time.Now().Add(phase); time.Now().Before(end); {
			start := time.Now()
			ok(t, write(tameClient, "tame-0", "good", "x"))
			took = append(took, time.Since(start))
		}
		slices.Sort(took)
		return took[len(took)*99/100]
	}
	resident := func() float64 {
		return must(lab.Gate.Metric(t.Context(), "process_resident_memory_bytes"))(t) / (1 << 20)
	}

	var attacks []func() error
	for name, rules := range testworld.Runaways() {
		apply := func() error {
			_, err := wild.sending(testworld.Rego("tenant-wild", name, "match: {name: "+name+"}", rules)).
				try("create -f -")
			return err
		}
		if err := apply(); err != nil {
			t.Logf("%s is refused: %s", name, err.Error()[max(0, strings.Index(err.Error(), "the policy")):])
			attacks = append(attacks, apply)
		} else {
			attacks = append(attacks, func() error {
				return write(wildClient, "wild-0", name, strings.Repeat("x", 64<<10))
			})
		}
	}
	calm, before := p99(), resident()
	var stop atomic.Bool
	var running sync.WaitGroup
	for _, attack := range attacks {
		running.Go(func() {
			for !stop.Load() {
				if attack() == nil {
					t.Error("a runaway policy let something in")
				}
				time.Sleep(time.Second / 2)
			}
		})
	}
	defer running.Wait()
	defer stop.Store(true)
	t.Logf("the neighbour's p99 is %v alone and %v beside the runaways; the server has %.0f MiB before and %.0f after",
		calm, p99(), before, resident())
	if after := resident(); after > before+100 {
		t.Errorf("memory grew from %.0f to %.0f MiB", before, after)
	}
}
