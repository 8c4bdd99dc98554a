package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/subjectaccessreview"
)

// decide returns the refusal that the API server would give, or nil. It runs the webhooks' own decision order, and
// then the cluster's RBAC. An error means that it cannot tell.
func (g *Gateway) decide(ctx context.Context, attributes authorizer.AttributesRecord) (*refusal.Refusal, error) {
	e, err := g.authorizer.Explain(ctx, attributes)
	return g.refusalHere(attributes, e, err)
}

// refusalHere is like refusalOf, and also refuses what the gateway of a managed cluster has no way to let through.
func (g *Gateway) refusalHere(
	attributes authorizer.AttributesRecord, e *subjectaccessreview.Explanation, cause error,
) (*refusal.Refusal, error) {
	if g.isManaged() && e != nil && e.Decision == authorizer.DecisionAllow &&
		attributes.APIGroup != v1alpha1.ViewsGroup && fenceGroup(attributes, e.Place) == "" &&
		!g.rbacAllows(e, attributes) {
		return refusal.NeedsClusterRBAC.With(), nil
	}
	return refusalOf(e, cause)
}

// refusalOf takes the results of Explain.
func refusalOf(e *subjectaccessreview.Explanation, err error) (*refusal.Refusal, error) {
	switch {
	case e == nil:
		return nil, err
	case e.Decision == authorizer.DecisionAllow, e.Decision == authorizer.DecisionNoOpinion && e.Grant != nil:
		return nil, nil
	case e.Refusal == nil:
		return refusal.NoPublicGrant.With(), nil
	case e.Refusal.Code == refusal.Undecided, e.Refusal.Code == refusal.RolesUnavailable:
		return nil, errors.Join(errors.New(e.Refusal.Error()), err)
	}
	return e.Refusal, nil
}

// checkAllowed is like decide, for a caller that treats a refusal as an error.
func (g *Gateway) checkAllowed(ctx context.Context, attributes authorizer.AttributesRecord) error {
	refused, err := g.decide(ctx, attributes)
	if refused != nil {
		return refused
	}
	return err
}

// isFilterable reports whether a request reads a resource of which the gateway can show a part.
func isFilterable(snapshot *tenancy.Snapshot, attributes authorizer.Attributes) bool {
	resource := resourceOf(attributes)
	switch {
	case !attributes.IsResourceRequest(), !attributes.IsReadOnly(), attributes.GetSubresource() != "":
		return false
	case snapshot.IsClusterScoped(resource), filters[resource] != nil:
		return filters[resource] != nil
	}
	return attributes.GetNamespace() == "" && attributes.GetVerb() != "get"
}

// isTooWide reports whether a read is refused only because its answer could include other tenants' objects.
// Any other refusal, such as a suspension or a RegoPolicy's, holds at the gateway too.
func isTooWide(attributes authorizer.Attributes, code *refusal.Code) bool {
	// A caller may get each Namespace, CRD or volume that it would see in a list.
	if resource := resourceOf(attributes); (resource == namespaces || tenancy.IsOwnedByName(resource)) &&
		(code == refusal.NoGrant || code == refusal.ShareTooNarrow) {
		return true
	}
	return slices.Contains([]*refusal.Code{refusal.ClusterWide, refusal.ListByTeam, refusal.NodeAccess}, code)
}

// WouldAnswer reports whether the gateway serves a request that the authorization webhook has refused with this code.
func WouldAnswer(snapshot *tenancy.Snapshot, attributes authorizer.Attributes, code *refusal.Code) bool {
	if !isTooWide(attributes, code) || !isFilterable(snapshot, attributes) {
		return false
	}
	return code != refusal.NodeAccess ||
		len(nodeSelectors(workplaces(snapshot, snapshot.Caller(attributes.GetUser())))) > 0
}

// rbacAllows reports whether the cluster's RBAC allows the request without one of the gateway's groups.
func (g *Gateway) rbacAllows(e *subjectaccessreview.Explanation, request authorizer.Attributes) bool {
	snapshot, err := g.Source.Snapshot()
	if err != nil {
		return false
	}
	for grant := range snapshot.ClusterRBAC(e.Caller, tenancy.Place{Name: request.GetNamespace()}) {
		if grant.Allows(request) {
			return true
		}
	}
	return false
}

// forbidden words a refusal as the API server does, because some clients look for those words.
func forbidden(request authorizer.AttributesRecord, refused *refusal.Refusal) error {
	target := fmt.Sprintf("path %q", request.Path)
	if request.ResourceRequest {
		resource := strings.TrimSuffix(request.Resource+"/"+request.Subresource, "/")
		target = fmt.Sprintf("resource %q in API group %q at the cluster scope", resource, request.APIGroup)
		if request.Namespace != "" {
			target = fmt.Sprintf("resource %q in API group %q in the namespace %q",
				resource, request.APIGroup, request.Namespace)
		}
	}
	cause := fmt.Errorf("User %q cannot %s %s: %w", //nolint:staticcheck // the API server's words
		request.User.GetName(), request.Verb, target, refused)
	return errors.Join(apierrors.NewForbidden(resourceOf(request), request.Name, cause), refused)
}
