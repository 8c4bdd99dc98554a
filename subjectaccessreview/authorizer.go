// Package subjectaccessreview decides whether a caller may make a request. The
// whole order is the table in steps.go.
//
// It runs before the cluster's own RBAC, so "no opinion" means "RBAC may allow
// this", and only Deny keeps the boundary.
package subjectaccessreview

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// Authorizer answers SubjectAccessReviews.
type Authorizer struct{ source tenancy.Source }

var _ authorizer.UnconditionalAuthorizer = (*Authorizer)(nil)

// New returns an Authorizer that decides by the source's state.
func New(source tenancy.Source) *Authorizer { return &Authorizer{source} }

// Authorize always gives a reason, fit to show to the caller. An error is for
// the operator, and never comes with an Allow.
func (a *Authorizer) Authorize(
	ctx context.Context, attributes authorizer.Attributes,
) (authorizer.Decision, string, error) {
	r, err := newRequest(ctx, a.source, attributes)
	if err != nil {
		return authorizer.DecisionDeny, tenancy.Undecided, err
	}
	answer, record := decide(r), r.view.Record(ctx, r.place)
	record.Step, record.Grant = steps[answer.step].name, answer.grant
	// In the own space, RBAC seldom allows what we did not.
	record.Notable = len(r.verdict.Findings) > 0 ||
		answer.decision == authorizer.DecisionNoOpinion && answer.step > 0 && !r.view.Caller.IsSystem()
	return r.conclude(answer)
}

func (r *request) conclude(answer *answer) (authorizer.Decision, string, error) {
	answer.reason += r.unenforced()
	if answer.decision == authorizer.DecisionAllow {
		return answer.decision, answer.reason, nil
	}
	if err := r.view.Caller.MissingGrants(); err != nil {
		return answer.decision, "your Keystone roles could not be looked up: try again shortly", err
	}
	return answer.decision, answer.reason, errors.Join(r.view.Unsure, r.verdict.SystemFault())
}

// answer ends the decision.
type answer struct {
	decision authorizer.Decision
	reason   string
	// step indexes steps, and grant is the one that decided, if any.
	step  int
	grant *tenancy.Grant
}

func allow(reason string) *answer { return &answer{decision: authorizer.DecisionAllow, reason: reason} }

func (a *answer) by(grant tenancy.Grant) *answer {
	a.grant = &grant
	return a
}

func deny(format string, args ...any) *answer {
	return &answer{decision: authorizer.DecisionDeny, reason: fmt.Sprintf(format, args...)}
}

func noOpinion(format string, args ...any) *answer {
	return &answer{decision: authorizer.DecisionNoOpinion, reason: fmt.Sprintf(format, args...)}
}
