package subjectaccessreview

import (
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/rego"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// regoDenials keeps the verdict, for an allow and for what is not enforced.
func regoDenials(r *request) *answer {
	if r.view.Rego().IsEmpty() {
		return nil
	}
	caller, place := r.view.Caller, r.place
	// To a stranger, the target must look like a missing namespace, even to policies.
	if !caller.IsSystem() && r.namespace != "" && !r.view.MayKnowOf(caller, place) {
		place = tenancy.Place{Name: r.namespace}
	}
	var skipsTenants, skipsSystems bool
	if r.resource == regoPolicies {
		skipsTenants, skipsSystems = r.view.ExemptFromRego(place)
	}
	if skipsSystems {
		return nil
	}
	r.verdict = r.view.Judge(r.ctx, r.source, &rego.Review{Access: r.Attributes}, place, !caller.IsSystem() &&
		!skipsTenants)
	if denials := r.verdict.Of(v1alpha1.Enforce); len(denials) > 0 {
		return deny("%s", rego.Summary(denials)).by(regoGrant(denials[0].Policy))
	}
	return nil
}

// byRego is a grant like any other in the own space, but cannot be listed or passed on.
func (r *request) byRego() *answer {
	if r.verdict.AllowedBy == nil || !r.view.Caller.InOwnSpace(r.place) || r.view.Caller.IsDelegated() {
		return nil
	}
	grant := regoGrant(r.verdict.AllowedBy)
	return allow("allowed by " + grant.String()).by(grant)
}

func regoGrant(policy *rego.Policy) tenancy.Grant {
	return tenancy.Grant{
		Origin: tenancy.Object{Kind: tenancy.RegoPolicyKind, Namespace: policy.Namespace, Name: policy.Name},
	}
}

// unenforced goes into the reason, since a SubjectAccessReview has no warnings.
// The API server's audit log keeps it.
func (r *request) unenforced() string {
	findings := r.verdict.Unenforced()
	if len(findings) == 0 {
		return ""
	}
	return " (not enforced: " + rego.Summary(findings) + ")"
}
