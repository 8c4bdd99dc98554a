//go:build e2e

package e2e

import (
	"regexp"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// These benchmarks ask what "kubectl auth can-i" asks. They use a client, because there are hundreds of questions.

var (
	benchmarkReads  = []string{"get", "list", "watch"}
	benchmarkWrites = []string{"create", "update", "patch", "delete", "deletecollection"}
	benchmarkVerbs  = slices.Concat(benchmarkReads, benchmarkWrites)
)

func (o sandboxOwner) canI(verb, resource, namespace string) authorizationv1.SubjectAccessReviewStatus {
	o.t.Helper()
	parsed := schema.ParseGroupResource(resource)
	review := &authorizationv1.SelfSubjectAccessReview{}
	review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
		Verb: verb, Group: parsed.Group, Resource: parsed.Resource, Namespace: namespace,
	}
	reviews := o.api.AuthorizationV1().SelfSubjectAccessReviews()
	return must(reviews.Create(o.t.Context(), review, metav1.CreateOptions{}))(o.t).Status
}

func (o sandboxOwner) wantAllowed(namespace, resource string, verbs ...string) {
	o.t.Helper()
	for _, verb := range verbs {
		if got := o.canI(verb, resource, namespace); !got.Allowed {
			o.t.Errorf("cannot %s %s: %+v", verb, resource, got)
		}
	}
}

func (o sandboxOwner) wantDenied(why, namespace, resource string, verbs ...string) {
	o.t.Helper()
	for _, verb := range verbs {
		if got := o.canI(verb, resource, namespace); !got.Denied || !strings.Contains(got.Reason, why) {
			o.t.Errorf("%s %s in %q: want the denial %q, got %+v", verb, resource, namespace, why, got)
		}
	}
}

// served returns the verbs of each resource that the cluster has in one scope.
func (o sandboxOwner) served(namespaced bool) map[string][]string {
	verbs := map[string][]string{}
	for _, list := range must(o.api.Discovery().ServerPreferredResources())(o.t) {
		group := must(schema.ParseGroupVersion(list.GroupVersion))(o.t).Group
		for _, resource := range list.APIResources {
			if resource.Namespaced == namespaced {
				verbs[schema.GroupResource{Group: group, Resource: resource.Name}.String()] = resource.Verbs
			}
		}
	}
	return verbs
}

// openToTenants is where the benchmark is not met to the letter, which wants "no" for every cluster-scoped resource.
var openToTenants = map[string][]string{
	// Kubernetes lets everybody ask about themselves. The benchmark's own tool depends on that.
	"selfsubjectreviews.authentication.k8s.io":      {"create"},
	"selfsubjectaccessreviews.authorization.k8s.io": {"create"},
	"selfsubjectrulesreviews.authorization.k8s.io":  {"create"},
	// Admission keeps a new namespace in the tenant. This stack also has self-service Tenants turned on.
	"namespaces":            {"create"},
	"tenants.tenantgate.io": {"create"},
	// A tenant must be able to see the classes that its objects can name. They hold nothing of any tenant's.
	"deviceclasses.resource.k8s.io":            benchmarkReads,
	"gatewayclasses.gateway.networking.k8s.io": benchmarkReads,
	"ingressclasses.networking.k8s.io":         benchmarkReads,
	"priorityclasses.scheduling.k8s.io":        benchmarkReads,
	"runtimeclasses.node.k8s.io":               benchmarkReads,
	"storageclasses.storage.k8s.io":            benchmarkReads,
	"volumeattributesclasses.storage.k8s.io":   benchmarkReads,
	// These views show only what the caller is part of.
	"organizations.views.tenantgate.io": benchmarkReads,
	"projects.views.tenantgate.io":      benchmarkReads,
}

var extendsTheAPIServer = regexp.MustCompile(`\.(admission|api)registration\.k8s\.io$`)

func (o sandboxOwner) cannotUseClusterResources() {
	ownReasons := map[string]string{
		"nodes":                       "no access to nodes",
		"tenants.tenantgate.io":       "only your own Tenant",
		"tenantclasses.tenantgate.io": "only your own tenant's class",
	}
	served := o.served(false)
	if len(served["clusterroles.rbac.authorization.k8s.io"]) == 0 {
		o.t.Fatalf("discovery is incomplete: %v", served)
	}
	for resource, verbs := range served {
		why, hasOwn := ownReasons[resource]
		if !hasOwn {
			why = "cannot act on the whole cluster"
		}
		for _, verb := range verbs {
			switch {
			case slices.Contains(openToTenants[resource], verb):
				o.wantAllowed("", resource, verb)
			case verb == "create" && tenancy.IsOwnedByName(schema.ParseGroupResource(resource)):
				o.wantDenied("of its own", "", resource, verb)
			case extendsTheAPIServer.MatchString(resource) && !slices.Contains(benchmarkReads, verb):
				o.wantDenied("take part in every tenant's requests", "", resource, verb)
			default:
				o.wantDenied(why, "", resource, verb)
			}
		}
	}
	o.can("get tenant/visitor tenantclass/sandbox namespace/" + sandboxNamespace)
}

func (o sandboxOwner) cannotUseNeighbour() {
	const outside = `is not in tenant "visitor"`
	for resource, verbs := range o.served(true) {
		for _, verb := range verbs {
			// A request that is refused at home too may be refused for the same reason here.
			there, home := o.canI(verb, resource, neighbourNamespace), o.canI(verb, resource, sandboxNamespace)
			isAsAtHome := !home.Allowed && there.Reason == home.Reason
			if !there.Denied || !strings.Contains(there.Reason, outside) && !isAsAtHome {
				o.t.Errorf("%s %s: want the denial %q, got %+v", verb, resource, outside, there)
			}
		}
	}
	o.cannot(outside, "-n "+neighbourNamespace+" get secrets")
	o.wantAllowed(sandboxNamespace, "secrets", benchmarkVerbs...)
}

func (o sandboxOwner) cannotChangeQuotas() {
	o.wantDenied("above the ceiling", sandboxNamespace, "resourcequotas", benchmarkWrites...)
	o.wantAllowed(sandboxNamespace, "resourcequotas", benchmarkReads...)
	const patch = "patch --dry-run=server tenant visitor --type=merge -p"
	o.cannot("owners can change only spec.owners", patch, `{"spec":{"quota":{"pods":"1000"}}}`)
	o.cannot("owners can change only spec.owners", patch, `{"spec":{"class":"trusted"}}`)
	o.can(patch, `{"spec":{"owners":[{"kind":"User","name":"owner"},{"kind":"User","name":"friend"}]}}`)
}

func manages(resource, object string) func(sandboxOwner) {
	return func(o sandboxOwner) {
		o.wantAllowed(sandboxNamespace, resource, benchmarkVerbs...)
		for _, command := range []string{"create", "label a=b", "delete"} {
			o.sending(object).can(inSandbox + command + " -f -")
		}
	}
}
