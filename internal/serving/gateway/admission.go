package gateway

import (
	"context"

	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/subjectaccessreview"
)

// AuthorizeWrites returns the function for admission.Options.Authorize, which decides as the gateway does.
func AuthorizeWrites(source tenancy.Source) func(context.Context, authorizer.Attributes) (authorizer.Decision, error) {
	// The API server has found the namespace, so a cached "not found" is out of date.
	decider := subjectaccessreview.New(freshSource{source})
	return func(ctx context.Context, request authorizer.Attributes) (authorizer.Decision, error) {
		e, err := decider.Explain(ctx, request)
		switch refused, err := refusalOf(e, err); {
		case err != nil:
			return authorizer.DecisionDeny, err
		case refused != nil:
			return e.Decision, refused
		}
		return authorizer.DecisionAllow, nil
	}
}
