package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/transport"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/cache"
	"github.com/tenantgate/tenantgate/internal/install"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// The fence is a RoleBinding in each tenant's namespace that allows everything to that tenant's group. The gateway adds
// the group to an allowed request, so even a wrong Allow reaches no further than the tenant that it was about.

const (
	// fenceTimeout is how long a request waits for the RoleBinding of a new namespace.
	fenceTimeout = 8 * time.Second
	fenceTTL     = 10 * time.Minute
)

// fenceGroup returns the group with which the cluster's RBAC allows a request in that place, or "" if there is none.
func fenceGroup(request authorizer.Attributes, place tenancy.Place) string {
	verb, resource := request.GetVerb(), resourceOf(request)
	// A namespace has no RoleBinding before it is created, and none towards the end of its deletion.
	needsNoBinding := request.IsReadOnly() || verb == "create" || verb == "patch" && place.Namespace == nil
	switch {
	case tenancy.IsOwnedByName(resource) && (place.Tenant != nil || verb == "create" && request.GetName() == ""),
		resource == namespaces && request.GetSubresource() == "" && needsNoBinding,
		resource.Group == v1alpha1.Group && (resource.Resource == "tenants" || resource.Resource == "tenantclasses"):
		return install.TenantLevelGroup
	case place.Tenant != nil && !place.Tenant.IsSystem():
		return v1alpha1.AllowedGroupPrefix + place.Tenant.Name
	}
	return ""
}

// throughFence returns the transport for a request that tenantgate allows, and for which there is a group.
func (g *Gateway) throughFence(
	ctx context.Context, r *request, request authorizer.AttributesRecord, place tenancy.Place,
) (_ http.RoundTripper, err error) {
	group := fenceGroup(request, place)
	switch {
	case group == install.TenantLevelGroup:
	case place.Name == "": // a cluster-scoped custom resource, for which there is install.OwnFence
		err = g.awaitFence(ctx, fence{group: group, apiGroup: request.APIGroup})
	case place.Namespace == nil || place.Namespace.Terminating:
		return g.withoutFence(r, request, place)
	default:
		err = g.awaitFence(ctx, fence{group, "*", place.Name, place.Namespace.Created.Unix()})
	}
	if err != nil {
		return nil, err
	}
	return g.impersonate(request.User, group)
}

// fence says where a binding gives every right to a group.
type fence struct {
	group, apiGroup, namespace string
	// created tells the namespace from an earlier one of its name.
	created int64
}

// awaitFence waits until the API server honours the binding, which is some time after tenantgate has seen it.
func (g *Gateway) awaitFence(ctx context.Context, f fence) error {
	_, err := g.fences.Get(ctx, fmt.Sprint(f), func(ctx context.Context) (cache.Answer[struct{}], error) {
		pauses := wait.Backoff{Duration: 10 * time.Millisecond, Factor: 1.5, Steps: 10}
		err := pauses.DelayFunc().Until(ctx, true, true, func(ctx context.Context) (bool, error) {
			return g.hasFence(ctx, f)
		})
		return cache.Answer[struct{}]{Expires: time.Now().Add(fenceTTL)}, err
	})
	if errors.Is(err, context.DeadlineExceeded) && f.namespace != "" {
		return refusal.NamespaceNotReady.With(f.namespace)
	}
	return err
}

func (g *Gateway) hasFence(ctx context.Context, f fence) (bool, error) {
	review := &authorizationv1.SelfSubjectAccessReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "authorization.k8s.io/v1", Kind: "SelfSubjectAccessReview"},
	}
	review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
		Namespace: f.namespace, Verb: "*", Group: f.apiGroup, Resource: "*",
	}
	asGroup := transport.NewImpersonatingRoundTripper(
		transport.ImpersonationConfig{UserName: f.group, Groups: []string{f.group}}, g.upstream.impersonator)
	err := g.upstream.create(ctx, asGroup, "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", review,
		func(response *http.Response) error { return fmt.Errorf("HTTP %d", response.StatusCode) })
	if err != nil {
		return false, fmt.Errorf("asking the API server about the gateway's RoleBinding: %w", err)
	}
	return review.Status.Allowed, nil
}
