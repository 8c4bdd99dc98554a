package subjectaccessreview

import (
	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/rego"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// regoDenials denies what an enforcing RegoPolicy denies. It keeps the verdict for byRego and unenforced.
func regoDenials(r *request) *answer {
	if r.view.Rego().IsEmpty() {
		return nil
	}
	caller, place := r.view.Caller, r.place
	// If the caller may not know of the namespace, policies see a missing one. Their messages could reveal it.
	if !caller.IsSystem() && r.namespace != "" && !r.mayKnowOfTarget() {
		place = tenancy.Place{Name: r.namespace}
	}
	var exemptFromTenant, exemptFromSystem bool
	if r.resource == regoPolicies {
		exemptFromTenant, exemptFromSystem = r.exemptFromRego(place)
	}
	if exemptFromSystem {
		return nil
	}
	withTenantPolicies := !caller.IsSystem() && !exemptFromTenant
	r.verdict = r.view.Judge(r.ctx, r.source, &rego.Review{Access: r.Attributes}, place, withTenantPolicies)
	if denials := r.verdict.Of(v1alpha1.Enforce); len(denials) > 0 {
		return deny(refusal.DeniedByPolicy.With(rego.Summary(denials))).by(regoGrant(denials[0].Policy))
	}
	return nil
}

// byRego allows what one of the system's RegoPolicies allows. It applies only in the caller's own tenant.
// Unlike a grant, such an allow cannot be listed or granted to others.
func (r *request) byRego() *answer {
	if r.verdict.AllowedBy == nil || !r.view.Caller.InOwnSpace(r.place) || r.view.Caller.IsDelegated() {
		return nil
	}
	grant := regoGrant(r.verdict.AllowedBy)
	return allowBy(grant)
}

func regoGrant(policy *rego.Policy) tenancy.Grant {
	return tenancy.Grant{
		Origin: tenancy.Object{Kind: tenancy.RegoPolicyKind, Namespace: policy.Namespace, Name: policy.Name},
	}
}

// unenforced describes the findings of policies that only warn or audit. The text is added to the reason, because a
// SubjectAccessReview has no warnings. The API server's audit log records the reason.
func (r *request) unenforced() string {
	findings := r.verdict.Unenforced()
	if len(findings) == 0 {
		return ""
	}
	return " (not enforced: " + rego.Summary(findings) + ")"
}
