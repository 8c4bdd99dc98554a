package subjectaccessreview

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// forbidden lists the requests that no grant allows a tenant caller to make.
var forbidden = []struct {
	matches func(*request) bool
	refusal *refusal.Refusal
}{
	{usesNodes, refusal.NodeAccess.With()},
	{createsDaemonSet, refusal.DaemonSetForbidden.With()},
	{bindsPod, refusal.PodBinding.With()},
	{writesNamespaceSubresource, refusal.NamespaceSubresource.With()},
	{writesBuiltInStatus, refusal.BuiltInStatus.With()},
	{writesEndpoints, refusal.EndpointsForbidden.With()},
	{writesStorageCapacity, refusal.StorageCapacity.With()},
	{reviewsOthers, refusal.ReviewOfOthers.With()},
	{impersonatesOutsider, refusal.Impersonation.With()},
	{writesUnpublished, refusal.KindNotPublished.With()},
	{needsInactiveAdmission, refusal.AdmissionInactive.With()},
	{evictsUnseen, refusal.EvictionsUnchecked.With()},
	{writesOwnObjectUnseen, refusal.OwnObjectsUnchecked.With()},
}

func neverForTenants(r *request) *answer {
	for _, rule := range forbidden {
		if rule.matches(r) {
			return deny(rule.refusal)
		}
	}
	if err := frozen(r); err != nil {
		return deny(err)
	}
	return aboveCeiling(r)
}

// frozen returns a refusal for a write if the caller's tenant or the target's is read-only, or has no usable class.
func frozen(r *request) error {
	if !r.writes() && !r.connects() {
		return nil
	}
	if err := r.view.Caller.Tenant.Frozen(); err != nil {
		return err
	}
	if target := r.place.Tenant; target != nil && target.Frozen() != nil && r.mayKnowOfTarget() {
		return target.Frozen()
	}
	return nil
}

// aboveCeiling judges every tenant caller in a namespace by the ceiling of the namespace's tenant.
// A new namespace has no tenant yet, so createNamespace and admission judge that.
func aboveCeiling(r *request) *answer {
	tenant := r.place.Tenant
	createsNamespace := r.resource == namespaces && r.verbIs("create")
	if tenant == nil || tenant.Spec.Ceiling == "" || createsNamespace || !r.mayKnowOfTarget() {
		return nil
	}
	request := r.Attributes
	// "bind" and "escalate" need not be in the ceiling. The ceiling still applies when the role is used.
	if _, checksEscalation := r.escalatingWrite(); checksEscalation {
		request = nil
	}
	if err := r.view.CheckCeiling(tenant, request); err != nil {
		return deny(err)
	}
	return nil
}

func usesNodes(r *request) bool { return r.resource == nodes }

func createsDaemonSet(r *request) bool { return r.resource == daemonSets && r.verbIs("create", "*") }

func bindsPod(r *request) bool {
	return r.resource == bindings || r.resource == pods && r.GetSubresource() == "binding"
}

// A write to a namespace's status or finalize subresource can change the tenant label.
func writesNamespaceSubresource(r *request) bool {
	return r.resource == namespaces && r.GetSubresource() != "" && r.writes()
}

// A forged pod IP or load balancer address diverts other tenants' traffic.
func writesBuiltInStatus(r *request) bool {
	return r.GetSubresource() == "status" && r.writes() && tenancy.IsBuiltIn(r.resource.Group) &&
		!slices.Contains(r.settings().Spec.Allow.Status, r.resource.String())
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

// A custom resource's controller acts on what tenants write with its own rights, so the operator must trust it first.
// A tenant's own API group has no such controller. It is open to that tenant, and to no other.
func writesUnpublished(r *request) bool {
	if !r.IsResourceRequest() || !r.writes() || r.resource.Group == "*" {
		return false
	} else if _, owner := v1alpha1.Unqualify(r.resource.Group); owner != "" {
		return owner != r.settings().Name
	}
	return !r.view.IsPublished(r.resource) &&
		!slices.Contains(r.settings().Spec.Allow.CustomResources, r.resource.String())
}

// Only admission sees whether a write changes the tenant label, or grants more
// than its author holds in all the places that it reaches.
func needsInactiveAdmission(r *request) bool {
	if r.view.AdmissionActive() {
		return false
	}
	_, checksEscalation := r.escalatingWrite()
	isRBAC := r.resource == roles || r.resource == roleBindings
	isInHome := tenancy.Author(r.namespace) != ""
	// On a managed cluster, the gateway's group passes RBAC's own escalation check.
	needsGuards := r.resource == namespaces || r.resource.Group == v1alpha1.Group ||
		isRBAC && (isInHome || r.view.IsManaged())
	return checksEscalation || r.writes() && needsGuards
}

// An eviction deletes a pod without a DELETE review, so admission must be sent the eviction itself.
func evictsUnseen(r *request) bool {
	return r.resource == pods && r.GetSubresource() == "eviction" && r.view.EvictionsUnseen()
}
