package gateway

import (
	"context"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/subjectaccessreview"
)

// On a managed cluster, the API server asks tenantgate about no token and about no request. So the gateway decides each
// request itself, and then sends it under an identity for which the cluster's RBAC gives the same answer.

func (g *Gateway) isManaged() bool { return g.Authenticator != nil }

// transportFor returns the transport that sends one request for the caller. An error means that the request must not be
// sent.
func (g *Gateway) transportFor(
	ctx context.Context, r *request, request authorizer.AttributesRecord,
) (http.RoundTripper, error) {
	if !g.isManaged() {
		return g.upstream.as(r.credential), nil
	}
	e, refused, err := g.decideInTurn(ctx, r, request)
	switch {
	case g.AuditOnly:
		r.unenforced = err
		if refused != nil {
			r.unenforced = refused
		}
		return g.asCaller(r)
	case err != nil:
		return nil, err
	// The provider may have an authorizer of its own for the system's users.
	case e.Decision == authorizer.DecisionNoOpinion && (e.Refusal == nil || e.Caller.IsSystem()),
		e.Decision == authorizer.DecisionAllow && e.Caller.IsSystem() && !r.needsImpersonation:
		return g.asCaller(r)
	case refused != nil:
		return nil, forbidden(request, refused)
	case e.Decision == authorizer.DecisionNoOpinion, fenceGroup(request, e.Place) == "",
		!r.needsImpersonation && g.rbacAllows(e, request):
		return g.asCaller(r)
	}
	return g.throughFence(ctx, r, request, e.Place)
}

// decideInTurn is like decide, and charges the payer.
func (g *Gateway) decideInTurn(
	ctx context.Context, r *request, request authorizer.AttributesRecord,
) (e *subjectaccessreview.Explanation, refused *refusal.Refusal, _ error) {
	err := g.inTurn(ctx, r.payer, func(ctx context.Context) (err error) {
		ctx = tenancy.WithRecord(ctx, &r.decided)
		e, err = g.authorizer.Explain(ctx, request)
		// The gateway answers for a missing namespace itself, so it must be sure that nobody has just created it.
		if e != nil && e.Place.Namespace == nil && e.Place.Tenant != nil {
			e, err = subjectaccessreview.New(freshSource{g.Source}).Explain(ctx, request)
		}
		refused, err = g.refusalHere(request, e, err)
		return err
	})
	return e, refused, err
}

// freshSource does not trust a cached "not found" for a namespace.
type freshSource struct{ tenancy.Source }

func (s freshSource) LookUpNamespace(ctx context.Context, lookup tenancy.Lookup) (*corev1.Namespace, error) {
	lookup.Fresh = true
	return s.Source.LookUpNamespace(ctx, lookup)
}
