//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/tenantgate/tenantgate/test/stack"
)

const (
	hostTaken = "is not available"
	routeCRD  = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
 metadata: {name: httproutes.gateway.networking.k8s.io, annotations: {multi-tenancy.k8s.io/published: "true",
  api-approved.kubernetes.io: "unapproved, for a test"}},
 spec: {group: gateway.networking.k8s.io, scope: Namespaced, names: {plural: httproutes, kind: HTTPRoute},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {
   spec: {type: object, properties: {hostnames: {type: array, items: {type: string}}}}}}}}]}}`
)

// hostUser is the owner of a tenant that has one namespace.
type hostUser struct {
	actor
	tenant string
	client *kubernetes.Clientset
}

func newHostUser(t *testing.T, tenant string) hostUser {
	t.Helper()
	owner, client := newTenant(t, tenant, "", 1)
	return hostUser{owner, tenant, client}
}

func (u hostUser) createIngress(host string) error {
	_, err := u.client.NetworkingV1().Ingresses(u.tenant+"-0").Create(u.t.Context(), &networkingv1.Ingress{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "i-"},
		Spec:       networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{{Host: host}}},
	}, metav1.CreateOptions{})
	return err
}

func (u hostUser) isRefused(host string, other hostUser) {
	u.t.Helper()
	err := u.createIngress(host)
	if err == nil || !strings.Contains(err.Error(), hostTaken) || strings.Contains(err.Error(), other.tenant) {
		u.t.Errorf("%s: want a refusal that does not name the other tenant, got %v", host, err)
	}
}

// deleteIngresses returns how many there were.
func (u hostUser) deleteIngresses() int {
	u.t.Helper()
	api := u.client.NetworkingV1().Ingresses(u.tenant + "-0")
	list := must(api.List(u.t.Context(), metav1.ListOptions{}))(u.t)
	ok(u.t, api.DeleteCollection(u.t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	return len(list.Items)
}

// soonGets waits for much less time than a claim takes to lapse.
func (u hostUser) soonGets(host string) {
	u.t.Helper()
	ok(u.t, stack.Eventually(u.t.Context(), 10*time.Second, func() error { return u.createIngress(host) }))
}

func TestHostHasOneTenantOnTwoReplicas(t *testing.T) {
	admin, east, west := as(t, "admin"), newHostUser(t, "east"), newHostUser(t, "west")
	lab.Gate.Terminate()
	t.Cleanup(func() { ok(t, lab.Gate.Start()); soon(t, stackWorks) })
	replicas := []*stack.Gate{
		startReplica(t, "--kubeconfig=tenantgate.kubeconfig"), startReplica(t, "--kubeconfig=tenantgate.kubeconfig"),
	}
	t.Cleanup(must(lab.Balance(replicas))(t))
	east.soonCan("get tenant east")
	// The replicas find the CRD while the rounds run.
	admin.apply(routeCRD)
	t.Cleanup(func() { admin.can("delete crd httproutes.gateway.networking.k8s.io --ignore-not-found") })

	const rounds, tries = 20, 50
	for round := range rounds {
		var running sync.WaitGroup
		for i := range tries {
			running.Go(func() {
				err := []hostUser{east, west}[(i+round)%2].createIngress(fmt.Sprintf("r%d.race.test", round))
				if err != nil && !strings.Contains(err.Error(), hostTaken) {
					t.Errorf("round %d: %v", round, err)
				}
			})
		}
		running.Wait()
		if a, b := east.deleteIngresses(), west.deleteIngresses(); min(a, b) != 0 || max(a, b) != tries/2 {
			t.Fatalf("round %d: the tenants have %d and %d Ingresses", round, a, b)
		}
	}
	for _, replica := range replicas {
		const series = `tenantgate_tenant_reviews_total{result="denied",route="/validate",tenant="%s"}`
		ofEast, _ := replica.Metric(t.Context(), fmt.Sprintf(series, "east")) // a tenant may have won every round
		ofWest, _ := replica.Metric(t.Context(), fmt.Sprintf(series, "west"))
		if t.Logf("%s refused %v and %v writes", replica.Name, ofEast, ofWest); ofEast+ofWest == 0 {
			t.Errorf("%s took no part in the race", replica.Name)
		}
	}

	// Wildcards and exact hosts block each other.
	ok(t, east.createIngress("*.wild.test"))
	west.isRefused("a.b.wild.test", east)
	ok(t, west.createIngress("a.b.exact.test"))
	east.isRefused("*.exact.test", west)

	// So do routes and Ingresses.
	route := func(host string) actor {
		return east.sending("{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: r}, " +
			"spec: {hostnames: [" + host + "]}}")
	}
	route("a.b.exact.test").soonCannot(hostTaken, "-n east-0 create -f -")
	route("route.test").soonCan("-n east-0 create -f -")
	west.isRefused("route.test", east)
	hostClaimsSettle(admin)
	west.isRefused("route.test", east)

	east.can("-n east-0 delete httproute r")
	west.soonGets("route.test")
	east.deleteIngresses()
	west.soonGets("a.b.wild.test")

	admin.can("delete crd httproutes.gateway.networking.k8s.io")
	west.deleteIngresses()
	east.soonGets("route.test")
	east.deleteIngresses()
}

// hostClaimsSettle waits until no claim is pending, so that only stored objects hold hosts.
func hostClaimsSettle(admin actor) {
	admin.t.Helper()
	ok(admin.t, stack.Eventually(context.Background(), 30*time.Second, func() error {
		return admin.output(`{"seen"`, "-n tenantgate-system get configmap tenantgate-host-claims",
			`-o=jsonpath={.data.claims\.v1\.json}`)
	}))
}
