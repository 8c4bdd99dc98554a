package subjectaccessreview

import (
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

type step struct {
	name string
	// ask returns nil to pass the request on.
	ask func(*request) *answer
}

// steps are tried in order; the first that answers decides.
var steps = []step{
	{"public", public},
	{"active tenant", activeTenant},
	{"Rego denials", regoDenials},
	{"system caller", systemCaller},
	{"never for tenants", neverForTenants},
	{"tenant level", tenantLevel},
	{"own space", ownSpace},
	{"other space", otherSpace},
}

func decide(r *request) (answer *answer) {
	for i := 0; answer == nil; i++ { // the last step always answers
		if answer = steps[i].ask(r); answer != nil {
			answer.step = i
		}
	}
	return answer
}

func activeTenant(r *request) *answer {
	caller, target := r.view.Caller, r.place.Tenant
	switch {
	case caller.Tenant == nil:
		return deny("%v", caller.NoTenant)
	case caller.IsSystem():
		return nil
	case caller.Tenant.Inactive() != nil:
		return deny("%v", caller.Tenant.Inactive())
	case target == nil || target.Inactive() == nil:
		return nil
	case r.view.IsMember(caller, target):
		return deny("%v", target.Inactive())
	}
	// The state of a tenant is no stranger's business, so the refusal must be
	// the one that an active tenant would get: the later steps find no grant.
	r.hideTarget()
	return nil
}

func systemCaller(r *request) *answer {
	if !r.view.Caller.IsSystem() {
		return nil
	}
	if answer := r.byGrantInOwnSpace(); answer != nil {
		return answer
	}
	// RBAC knows nothing of scopes, and would allow.
	if grant, ok := r.view.OutOfScope(r.view.Caller, r.place, r.Attributes); ok {
		return deny("%s does not reach here, by its annotation %s: ask the cluster's operator", grant.Role,
			v1alpha1.ScopeAnnotation).by(grant)
	}
	return noOpinion("no grant covers this system caller's request")
}

func ownSpace(r *request) *answer {
	if !r.view.Caller.InOwnSpace(r.place) {
		return nil
	}
	if answer := r.byGrantInOwnSpace(); answer != nil {
		return answer
	}
	tenant := r.place.Tenant
	if r.place.Namespace == nil {
		return noOpinion("namespace %q does not exist in tenant %q: %s", r.namespace, tenant.Name,
			tenant.NamespaceAdvice())
	}
	return noOpinion("you hold no grant for this in tenant %q: ask an owner for a RoleBinding; "+
		"one in %q holds in all its namespaces",
		tenant.Name, v1alpha1.Home(tenant.Name))
}

// otherSpace never leaves a request to RBAC.
func otherSpace(r *request) *answer {
	if answer := r.byGrant(); answer != nil {
		return answer
	}
	if r.place.Namespace != nil && r.view.MayKnowOf(r.view.Caller, r.place) {
		return deny("what is shared with you in namespace %q does not cover this: ask whoever shared it", r.namespace)
	}
	return r.outside()
}

func (r *request) byGrant() *answer {
	if grant, ok := r.view.Granted(r.view.Caller, r.place, r.Attributes); ok {
		return allow("allowed by " + grant.String()).by(grant)
	}
	return r.leftToAdmission()
}

// byGrantInOwnSpace returns nil for a request that RBAC may decide. RBAC goes
// by name, so it would give a delegated credential all that its user has.
func (r *request) byGrantInOwnSpace() *answer {
	answer := r.byGrant()
	if answer == nil {
		answer = r.byRego()
	}
	if answer == nil && r.view.Caller.IsDelegated() {
		return deny("an application credential or a trust holds only its own Keystone roles, " +
			"and they do not cover this: use one with more roles")
	}
	return answer
}

// outside refuses in words that depend only on the request and the caller's own
// tenant, so that a foreign namespace cannot be told from a missing one.
func (r *request) outside() *answer {
	tenant := r.view.Caller.Tenant
	switch {
	case !r.IsResourceRequest():
		return deny("this path belongs to the cluster, not to tenant %q: ask the cluster's operator", tenant.Name)
	case r.view.Unsure != nil && r.view.IsMember(r.view.Caller, r.view.PrefixHolder(r.namespace)):
		return deny(tenancy.Undecided)
	case r.namespace == "":
		return deny("tenant %q cannot act on the whole cluster or across all namespaces: %s", tenant.Name,
			tenant.NamespaceAdvice())
	}
	return deny("namespace %q is not in tenant %q: %s", r.namespace, tenant.Name, tenant.NamespaceAdvice())
}
