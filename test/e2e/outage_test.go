//go:build e2e

package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenantgate/tenantgate/test/stack"
)

var allOrders = flag.Bool("all-orders", false, "start the stack in all 24 orders instead of three")

func TestClusterOutlivesTenantgate(t *testing.T) {
	admin := as(t, "admin")
	admin.can("create ns " + stack.ExemptNamespace)
	admin.can("-n cni create serviceaccount agent")
	admin.can("create clusterrolebinding cni --clusterrole=view --serviceaccount=cni:agent")
	admin.can("create clusterrolebinding kubeadm --clusterrole=cluster-admin --group=kubeadm:cluster-admins")
	addOn := withToken(t, admin.can("-n cni create token agent"))
	lab.Gate.Kill()
	t.Cleanup(func() { ok(t, lab.Gate.Start()); soon(t, stackWorks) })

	// RBAC alone would allow carl.
	withCertificate(t, "carl", "tenant:acme").cannot("connection refused",
		"get --raw /api/v1/namespaces/acme-web/configmaps")
	withToken(t, keystoneToken(t, "acme/alice", "domain:acme")).cannot("Unauthorized",
		"get --raw /api/v1/namespaces/acme-web/configmaps")

	kubeadm := withCertificate(t, "kubernetes-admin", "kubeadm:cluster-admins")
	kubeadm.can("create ns during-outage")
	kubeadm.sending(deployment(t)).can("-n during-outage create -f -")
	admin.soonSees("pod/web-", "-n during-outage get pods -o name")
	admin.can("delete ns during-outage")
	addOn.can("get pods -A")
	withCertificate(t, "system:kube-scheduler").can("get pods -A")
	withCertificate(t, "system:node:n1", "system:nodes").can("get services -A")
	ok(t, lab.APIServer.Ready(t.Context()))
}

func TestCutOffReplicaStopsAnswering(t *testing.T) {
	admin := as(t, "admin")
	replica := startReplica(t, "--kubeconfig=tenantgate.kubeconfig", "--max-staleness=5s")
	// Quiet watches are not lost ones.
	for range 7 {
		time.Sleep(time.Second)
		ok(t, replica.Ready(t.Context()))
	}
	lab.APIServer.Kill()
	soon(t, func() error {
		if _, err := replica.Authenticate(t.Context(), "x"); err == nil || !strings.Contains(err.Error(), "HTTP 503") {
			return errors.Join(errors.New("want HTTP 503"), err)
		}
		return nil
	})
	ok(t, lab.Gate.Ready(t.Context())) // it has five minutes
	ok(t, lab.APIServer.Up(t.Context()))
	ok(t, replica.Up(t.Context()))
	replica.Kill()

	admin.sending(ours("Tenant", "later", "{}")).soonCan("apply -f -")
	admin.soonSees("InEffect", "get tenant later", readyReason)
}

func TestColdStartInAnyOrder(t *testing.T) {
	etcd, api, manager, gate := lab.Etcd, lab.APIServer, lab.ControllerManager, lab.Gate.Process
	orders := [][]*stack.Process{{gate, manager, api, etcd}, {etcd, api, manager, gate}, {api, gate, etcd, manager}}
	if *allOrders {
		orders = permutations(orders[0])
	}
	for _, order := range orders {
		t.Run(fmt.Sprint(order[0].Name, ",", order[1].Name, ",", order[2].Name), func(t *testing.T) {
			for _, process := range order {
				process.Kill()
			}
			for _, process := range order {
				ok(t, process.Start())
				time.Sleep(time.Second)
			}
			soon(t, func() error {
				if !gate.Running() {
					t.Fatalf("tenantgate exited:\n%s", gate.Log())
				}
				// Kubernetes' own programs give up on a missing peer, and a kubelet restarts them.
				return errors.Join(api.Start(), manager.Start(), stackWorks())
			})
			as(t, "acme-carl").cannot(`is not in tenant "acme"`, "-n globex-web get configmaps")
		})
	}
}

func TestLegacyFlagsKeepTenantsApart(t *testing.T) {
	_, printed := lab.Admin.Run(t.Context(), "", "sh", "-c", `"$0" apiserver-config --url="$1" --out=legacy; false`,
		lab.Binary, lab.Gate.URL)
	if !strings.Contains(printed.Error(), "FAIL OPEN") {
		t.Errorf("no warning in: %v", printed)
	}
	original := lab.APIServer.Args
	legacy := slices.DeleteFunc(slices.Clone(original), func(arg string) bool {
		return strings.HasPrefix(arg, "--authorization-config")
	})
	for line := range strings.Lines(printed.Error()) {
		if strings.HasPrefix(line, "  --authorization-") {
			legacy = append(legacy, strings.TrimSpace(line))
		}
	}
	restart := func(args []string) {
		lab.APIServer.Kill()
		lab.APIServer.Args = args
		ok(t, lab.APIServer.Start())
		soon(t, stackWorks)
	}
	t.Cleanup(func() { restart(original) })
	restart(legacy)
	as(t, "acme-alice").cannot(`is not in tenant "acme"`, "-n globex-web get secrets")
}

func stackWorks() error {
	ctx := context.Background()
	if err := errors.Join(lab.APIServer.Ready(ctx), lab.Gate.Ready(ctx)); err != nil {
		return err
	}
	if _, err := people["acme-alice"].Kubectl(ctx, "-n", "acme-web", "create", "configmap", uniqueName()); err != nil {
		return err
	}
	return lab.ControllerManager.Ready(ctx)
}

func permutations[T any](items []T) (all [][]T) {
	if len(items) == 0 {
		return [][]T{nil}
	}
	for i, last := range items {
		for _, rest := range permutations(slices.Delete(slices.Clone(items), i, i+1)) {
			all = append(all, append(rest, last))
		}
	}
	return all
}
