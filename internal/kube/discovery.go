package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
)

// ErrNotServed means that the API server answered, and does not serve the kind or resource.
var ErrNotServed = errors.New("the API server does not serve it")

// IsAbsent reports whether err is ErrNotServed or a 404.
func IsAbsent(err error) bool { return errors.Is(err, ErrNotServed) || apierrors.IsNotFound(err) }

// Resolver finds the group, version and resource under which the API server serves something. It caches only
// successful answers, so it finds a CRD that is installed later. It is safe for concurrent use.
//
// controller-runtime's dynamic RESTMapper cannot replace it:
//   - Its first look-up reports an unavailable aggregated API as "no match". Callers would conclude that the kind has
//     no objects, and a policy that reads them would fail open.
//   - It does not notice a new version of a group that it already knows.
//   - It calls the API server under one lock and without a context, so one slow API blocks all look-ups and shutdown.
type Resolver struct {
	client discovery.DiscoveryInterfaceWithContext
	// cache maps a GroupVersionKind or a GroupResource to its GroupVersionResource.
	cache sync.Map
}

// NewResolver does no I/O.
func NewResolver(client *discovery.DiscoveryClient) *Resolver {
	// With aggregated discovery, client-go leaves unavailable versions out of the list of groups. Their resources would
	// look as if they did not exist.
	legacy := *client
	legacy.UseLegacyDiscovery = true
	return &Resolver{client: &legacy}
}

// ForKind returns the resource of a kind, in the kind's own version.
func (r *Resolver) ForKind(ctx context.Context, kind schema.GroupVersionKind) (schema.GroupVersionResource, error) {
	stored, _ := r.cache.Load(kind)
	if cached, ok := stored.(schema.GroupVersionResource); ok {
		return cached, nil
	}
	served, err := r.client.ServerResourcesForGroupVersionWithContext(ctx, kind.GroupVersion().String())
	if apierrors.IsNotFound(err) {
		return schema.GroupVersionResource{}, fmt.Errorf("%s: %w", kind, ErrNotServed)
	} else if err != nil {
		return schema.GroupVersionResource{}, err
	}
	for _, resource := range served.APIResources {
		isSubresource := strings.Contains(resource.Name, "/")
		if resource.Kind == kind.Kind && !isSubresource {
			found := kind.GroupVersion().WithResource(resource.Name)
			r.cache.Store(kind, found)
			return found, nil
		}
	}
	return schema.GroupVersionResource{}, fmt.Errorf("%s: %w", kind, ErrNotServed)
}

// ForResource returns a resource in the first version of its group that serves it. The group and the plural name must
// match exactly. The core group needs no discovery.
func (r *Resolver) ForResource(
	ctx context.Context, resource schema.GroupResource,
) (schema.GroupVersionResource, error) {
	if resource.Group == "" {
		return resource.WithVersion("v1"), nil
	}
	stored, _ := r.cache.Load(resource)
	if cached, ok := stored.(schema.GroupVersionResource); ok {
		return cached, nil
	}
	groups, err := r.client.ServerGroupsWithContext(ctx)
	if err != nil {
		return schema.GroupVersionResource{}, err
	}
	isWanted := func(candidate metav1.APIResource) bool { return candidate.Name == resource.Resource }
	for _, group := range groups.Groups {
		if group.Name != resource.Group {
			continue
		}
		for _, version := range group.Versions {
			served, err := r.client.ServerResourcesForGroupVersionWithContext(ctx, version.GroupVersion)
			if err != nil {
				return schema.GroupVersionResource{}, err
			}
			if slices.ContainsFunc(served.APIResources, isWanted) {
				found := resource.WithVersion(version.Version)
				r.cache.Store(resource, found)
				return found, nil
			}
		}
	}
	return schema.GroupVersionResource{}, fmt.Errorf("%s: %w", resource, ErrNotServed)
}

// ForgetIfNotFound takes the error of a list request. After a 404 it drops the resource from the cache, because its
// CRD was deleted or now serves other versions.
func (r *Resolver) ForgetIfNotFound(resource schema.GroupVersionResource, err error) {
	if !apierrors.IsNotFound(err) {
		return
	}
	for key := range r.cache.Range {
		r.cache.CompareAndDelete(key, resource)
	}
}
