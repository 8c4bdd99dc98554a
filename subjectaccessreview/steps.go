package subjectaccessreview

import (
	"slices"
	"strings"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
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
		return deny(caller.NoTenant)
	case caller.IsSystem():
		return nil
	case caller.Tenant.Inactive() != nil:
		return deny(caller.Tenant.Inactive())
	case target == nil || target.Inactive() == nil:
		return nil
	case r.view.IsMember(caller, target):
		return deny(target.Inactive())
	}
	// A caller from another tenant must not learn that this one is inactive. With the target hidden, the later steps
	// find no grant, and refuse as they would for an active tenant.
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
	// The cluster's RBAC ignores the scope annotation, so it would allow this request.
	if grant, ok := r.view.OutOfScope(r.view.Caller, r.place, r.Attributes); ok {
		return deny(refusal.OutOfScope.With(grant.Role.String())).by(grant)
	}
	return noOpinion(refusal.NoSystemGrant.With())
}

func ownSpace(r *request) *answer {
	if !r.view.Caller.InOwnSpace(r.place) {
		return nil
	}
	if answer := r.byGrantInOwnSpace(); answer != nil {
		return answer
	}
	if answer := r.byDeployer(); answer != nil {
		return answer
	}
	return noOpinion(r.noGrant())
}

// noGrant words the refusal for a member of the target's tenant.
func (r *request) noGrant() *refusal.Refusal {
	tenant := r.place.Tenant.Name
	if r.namespace != "" && r.place.Namespace == nil {
		return refusal.NamespaceMissing.With(r.namespace, tenant)
	}
	return refusal.NoGrant.With(tenant, v1alpha1.Home(tenant))
}

// otherSpace answers every remaining request. It never leaves one to the cluster's RBAC, which ignores tenants.
func otherSpace(r *request) *answer {
	if answer := r.byGrant(); answer != nil {
		return answer
	}
	if team := r.place.Tenant; team != nil && team.Spec.MembersFrom != "" && r.view.IsMember(r.view.Caller, team) {
		return deny(r.noGrant())
	}
	if r.place.Namespace != nil && r.mayKnowOfTarget() {
		return deny(refusal.ShareTooNarrow.With(r.namespace))
	}
	return r.outside()
}

func (r *request) byGrant() *answer {
	if grant, ok := r.granted(r.Attributes); ok {
		return allowBy(grant)
	}
	return r.leftToAdmission()
}

// byGrantInOwnSpace returns nil for a request that the cluster's RBAC may decide. It never does so for a delegated
// credential: RBAC sees only the user's name, and would give the credential all of that user's rights.
func (r *request) byGrantInOwnSpace() *answer {
	answer := r.byGrant()
	if answer == nil {
		answer = r.byRego()
	}
	if answer == nil && r.view.Caller.IsDelegated() {
		return deny(refusal.DelegatedRolesTooFew.With())
	}
	return answer
}

// outside denies a request outside the caller's tenant. The message depends only on the request and on that tenant,
// so that the caller cannot tell another tenant's namespace from a missing one.
func (r *request) outside() *answer {
	tenant := r.view.Caller.Tenant
	switch {
	case !r.IsResourceRequest():
		return deny(refusal.ClusterPath.With(tenant.Name))
	case r.view.Unsure != nil && r.view.IsMember(r.view.Caller, r.view.PrefixHolder(r.namespace)):
		return deny(refusal.Undecided.With())
	case r.writes() && slices.Contains(extensionGroups, r.resource.Group):
		return deny(refusal.ExtendsTheAPIServer.With(r.resource.Resource))
	case r.namespace == "":
		return deny(refusal.ClusterWide.With(tenant.Name))
	}
	if teams := r.view.TeamsToSuggest(r.view.Caller); len(teams) > 0 {
		return deny(refusal.NotInTeams.With(r.namespace, strings.Join(teams, ",")))
	}
	return deny(refusal.NotInTenant.With(r.namespace, tenant.Name))
}
