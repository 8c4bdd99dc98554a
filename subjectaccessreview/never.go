package subjectaccessreview

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// A limit is something that no grant gives a tenant.
type limit struct {
	applies func(*request) bool
	reason  string
}

var limits = []limit{
	{usesNodes, "tenants have no access to nodes, which they share: ask the cluster's operator"},
	{createsDaemonSet, "tenants cannot create DaemonSets, which run on every node: use a Deployment"},
	{bindsPod, "tenants cannot bind pods to nodes: leave that to the scheduler"},
	{
		writesNamespaceSubresource,
		"tenants cannot write a namespace's subresources: update or delete the namespace itself",
	},
	{writesBuiltInStatus, "tenants cannot write the status of a built-in kind: leave that to its controller"},
	{writesEndpoints, "tenants cannot write Endpoints or EndpointSlices: " +
		"give the Service a selector, or ask the cluster's operator for spec.allow.endpoints"},
	{writesStorageCapacity, "tenants cannot write CSIStorageCapacities, which the scheduler reads for everybody: " +
		"ask the cluster's operator"},
	{reviewsOthers, "tenants cannot ask about other users' access: use kubectl auth can-i for your own"},
	{impersonatesOutsider, "tenants can impersonate only the service accounts of their own namespaces"},
	{
		writesUnpublished, "this kind is not published to tenants: ask the cluster's operator to annotate its CRD " +
			v1alpha1.PublishedAnnotation + "=true",
	},
	{needsInactiveAdmission, admissionInactive},
	{evictsUnseen, `tenants cannot evict pods while tenantgate's admission webhook is not asked about that: ` +
		`delete the pod, or ask the cluster's operator to apply "tenantgate manifests" again`},
}

const admissionInactive = `tenants cannot write namespaces or policy while tenantgate's admission webhook is missing ` +
	`or altered: ask the cluster's operator to apply "tenantgate manifests" again`

func neverForTenants(r *request) *answer {
	for _, limit := range limits {
		if limit.applies(r) {
			return deny("%s", limit.reason)
		}
	}
	return aboveCeiling(r)
}

// aboveCeiling judges every tenant caller in a namespace by the ceiling of the namespace's tenant.
// A new namespace has no tenant yet, so createNamespace and admission judge that.
func aboveCeiling(r *request) *answer {
	tenant := r.place.Tenant
	if tenant == nil || tenant.Spec.Ceiling == "" || r.resource == namespaces && r.verbIs("create") ||
		!r.view.MayKnowOf(r.view.Caller, r.place) {
		return nil
	}
	request := r.Attributes
	// bind and escalate give nothing by themselves: what they let be written is under the ceiling too.
	if _, checksEscalation := r.escalatingWrite(); checksEscalation {
		request = nil
	}
	if err := r.view.CheckCeiling(tenant, request); err != nil {
		return deny("%v", err)
	}
	return nil
}

func usesNodes(r *request) bool { return r.resource == nodes }

func createsDaemonSet(r *request) bool { return r.resource == daemonSets && r.verbIs("create", "*") }

func bindsPod(r *request) bool {
	return r.resource == bindings || r.resource == pods && r.GetSubresource() == "binding"
}

// The tenant label can be changed through them.
func writesNamespaceSubresource(r *request) bool {
	return r.resource == namespaces && r.GetSubresource() != "" && r.writes()
}

// A forged pod IP or load balancer address diverts other tenants' traffic.
func writesBuiltInStatus(r *request) bool {
	return r.GetSubresource() == "status" && r.writes() && tenancy.IsBuiltIn(r.resource.Group)
}

func writesEndpoints(r *request) bool {
	return (r.resource == endpoints || r.resource == endpointSlices) && r.writes() && !r.settings().Spec.Allow.Endpoints
}

func writesStorageCapacity(r *request) bool { return r.resource == storageCapacities && r.writes() }

func reviewsOthers(r *request) bool { return r.resource == localAccessReviews }

// The verbs of constrained impersonation start with "impersonate" too.
func impersonatesOutsider(r *request) bool {
	var ofServiceAccount bool
	switch verb := r.GetVerb(); {
	case !strings.HasPrefix(verb, "impersonate"):
		return false
	case verb == "impersonate":
		ofServiceAccount = r.resource == serviceAccounts
	case verb == "impersonate:serviceaccount":
		ofServiceAccount = r.resource == schema.GroupResource{
			Group: "authentication.k8s.io", Resource: "serviceaccounts",
		}
	default:
		ofServiceAccount = strings.HasPrefix(verb, "impersonate-on:serviceaccount:")
	}
	return !ofServiceAccount || r.place.Namespace == nil || !r.view.Caller.InOwnSpace(r.place)
}

// Its controller acts on what is written, with rights of its own.
func writesUnpublished(r *request) bool {
	return r.IsResourceRequest() && r.writes() && r.resource.Group != "*" && !r.view.IsPublished(r.resource)
}

// Only admission sees whether a write changes the tenant label, or grants more
// than its author holds in all the places that it reaches.
func needsInactiveAdmission(r *request) bool {
	if r.view.AdmissionActive() {
		return false
	}
	_, checksEscalation := r.escalatingWrite()
	isRBAC := r.resource == roles || r.resource == roleBindings
	return checksEscalation ||
		r.writes() && (r.resource == namespaces || r.resource.Group == v1alpha1.Group ||
			isRBAC && tenancy.Author(r.namespace) != "")
}

// An eviction is a deletion that no other webhook rule covers.
func evictsUnseen(r *request) bool {
	return r.resource == pods && r.GetSubresource() == "eviction" && r.view.EvictionsUnseen()
}
