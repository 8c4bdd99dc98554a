package subjectaccessreview

import (
	"errors"

	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// answer is what a step returns to end the decision.
type answer struct {
	decision authorizer.Decision
	reason   string
	// refusal has the reason as a code with arguments. It is nil for an allowed or a public request.
	refusal *refusal.Refusal
	// step is the index of the step that answered.
	step int
	// grant is the grant that decided, if one did.
	grant *tenancy.Grant
	// err is a failure for the operator's log.
	err error
}

func allow(reason string) *answer { return &answer{decision: authorizer.DecisionAllow, reason: reason} }

func allowBy(grant tenancy.Grant) *answer { return allow("allowed by " + grant.String()).by(grant) }

// deny takes an error because package tenancy returns its refusals as errors.
func deny(cause error) *answer {
	refused, ok := errors.AsType[*refusal.Refusal](cause)
	if !ok {
		refused = refusal.Undecided.With()
	}
	return &answer{decision: authorizer.DecisionDeny, reason: refused.Error(), refusal: refused}
}

// noOpinion leaves the request to the cluster's RBAC. The caller sees the refusal if RBAC does not allow it either.
func noOpinion(refused *refusal.Refusal) *answer {
	return &answer{decision: authorizer.DecisionNoOpinion, reason: refused.Error(), refusal: refused}
}

func (a *answer) by(grant tenancy.Grant) *answer {
	a.grant = &grant
	return a
}
