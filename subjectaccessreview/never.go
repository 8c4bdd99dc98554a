package subjectaccessreview

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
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
	{writesNamespaceSubresource, "tenants cannot write a namespace's subresources: update or delete the namespace itself"},
	{writesBuiltInStatus, "tenants cannot write the status of a built-in kind: leave that to its controller"},
	{writesEndpoints, "tenants cannot write Endpoints or EndpointSlices: give the Service a selector, or ask the cluster's operator for spec.allow.endpoints"},
	{writesStorageCapacity, "tenants cannot write CSIStorageCapacities, which the scheduler reads for everybody: ask the cluster's operator"},
	{reviewsOthers, "tenants cannot ask about other users' access: use kubectl auth can-i for your own"},
	{impersonatesOutsider, "tenants can impersonate only the service accounts of their own namespaces"},
	{writesNamespaceUnguarded, admissionInactive},
}

const admissionInactive = `tenants cannot write namespaces or Tenants while tenantgate's admission webhook is missing or altered: ask the cluster's operator to apply "tenantgate manifests" again`

func neverForTenants(r *request) *answer {
	for _, limit := range limits {
		if limit.applies(r) {
			return deny("%s", limit.reason)
		}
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
	return r.GetSubresource() == "status" && r.writes() && isBuiltIn(r.resource.Group)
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
		ofServiceAccount = r.resource == schema.GroupResource{Group: "authentication.k8s.io", Resource: "serviceaccounts"}
	default:
		ofServiceAccount = strings.HasPrefix(verb, "impersonate-on:serviceaccount:")
	}
	return !ofServiceAccount || r.place.Namespace == nil || !r.view.Caller.InOwnSpace(r.place)
}

// Only admission can see whether a write changes the tenant label.
func writesNamespaceUnguarded(r *request) bool {
	return r.resource == namespaces && r.writes() && !r.view.AdmissionActive()
}
