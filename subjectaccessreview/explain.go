package subjectaccessreview

import (
	"context"

	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// Explanation is one request's way through the steps. It tells about other
// tenants, so it is for operators and not for the caller.
type Explanation struct {
	Caller *tenancy.Caller
	Place  tenancy.Place
	// Steps names those that were tried. The last one decided.
	Steps    []string
	Decision authorizer.Decision
	Reason   string
	// Grant is the one that decided, if any. After no opinion, it is the
	// binding by which the cluster's RBAC will allow, if there is one.
	Grant *tenancy.Grant
}

// Explain decides as Authorize does. With an error, there may still be an explanation.
func (a *Authorizer) Explain(ctx context.Context, attributes authorizer.Attributes) (*Explanation, error) {
	r, err := newRequest(ctx, a.source, attributes)
	if err != nil {
		return nil, err
	}
	e := &Explanation{Caller: r.view.Caller, Place: r.place}
	answer := decide(r)
	for _, step := range steps[:answer.step+1] {
		e.Steps = append(e.Steps, step.name)
	}
	e.Grant = answer.grant
	if e.Decision, e.Reason, err = r.conclude(answer); e.Decision == authorizer.DecisionNoOpinion {
		for grant := range r.view.ClusterRBAC(e.Caller, e.Place) {
			if grant.Allows(attributes) {
				e.Grant = &grant
				break
			}
		}
	}
	return e, err
}
