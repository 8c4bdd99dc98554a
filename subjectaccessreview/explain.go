package subjectaccessreview

import (
	"context"

	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// Explanation shows how a request was decided. It can reveal other tenants, so show it only to operators.
type Explanation struct {
	Caller *tenancy.Caller
	Place  tenancy.Place
	// Steps names those that were tried. The last one decided.
	Steps    []string
	Decision authorizer.Decision
	Reason   string
	// Refusal has the reason as a code with arguments. It is nil for an allowed or a public request.
	Refusal *refusal.Refusal
	// Grant is the grant that decided, if one did. If the decision is "no opinion", it is the binding by which the
	// cluster's RBAC will allow the request, if there is one.
	Grant *tenancy.Grant
}

// Explain decides as Authorize does. With an error, there may still be an explanation.
func (a *Authorizer) Explain(ctx context.Context, attributes authorizer.Attributes) (*Explanation, error) {
	r, err := newRequest(ctx, a.source, attributes)
	if err != nil {
		return nil, err
	}
	place := r.place // a step may hide the target from the caller, but not from the operator
	answer := r.conclude()
	e := &Explanation{
		Caller: r.view.Caller, Place: place,
		Decision: answer.decision, Reason: answer.reason, Refusal: answer.refusal, Grant: answer.grant,
	}
	for _, step := range steps[:answer.step+1] {
		e.Steps = append(e.Steps, step.name)
	}
	if e.Decision == authorizer.DecisionNoOpinion {
		for grant := range r.view.ClusterRBAC(e.Caller, e.Place) {
			if grant.Allows(attributes) {
				e.Grant = &grant
				break
			}
		}
	}
	return e, answer.err
}
