package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
)

var errNotServed = errors.New("the API server has no such kind")

// ResourceOf asks until the kind is served, so that its CRD may come later.
func (c *Cluster) ResourceOf(kind schema.GroupVersionKind) (dynamic.NamespaceableResourceInterface, error) {
	if known, ok := c.resources.Load(kind); ok {
		resource, _ := known.(dynamic.NamespaceableResourceInterface)
		return resource, nil
	}
	served, err := c.discovery.ServerResourcesForGroupVersion(kind.GroupVersion().String())
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("%s: %w", kind, errNotServed)
	} else if err != nil {
		return nil, err
	}
	for _, resource := range served.APIResources {
		if resource.Kind == kind.Kind && !strings.Contains(resource.Name, "/") {
			api := c.dynamic.Resource(kind.GroupVersion().WithResource(resource.Name))
			c.resources.Store(kind, api)
			return api, nil
		}
	}
	return nil, fmt.Errorf("%s: %w", kind, errNotServed)
}

// listKind takes a kind that is not served for one with no objects.
func (c *Cluster) listKind(ctx context.Context, kind schema.GroupVersionKind, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	api, err := c.ResourceOf(kind)
	var list *unstructured.UnstructuredList
	if err == nil {
		list, err = api.List(ctx, options)
	}
	if errors.Is(err, errNotServed) || apierrors.IsNotFound(err) {
		return &unstructured.UnstructuredList{}, nil
	}
	return list, err
}

// WatchKind delivers the objects of any kind until ctx ends, and returns what tells when it has delivered all.
// narrow may set selectors.
func (c *Cluster) WatchKind(ctx context.Context, kind schema.GroupVersionKind, narrow func(*metav1.ListOptions), deliver func(object *unstructured.Unstructured, exists bool)) toolscache.InformerSynced {
	pass := func(event any, exists bool) {
		if object, ok := withoutTombstone(event).(*unstructured.Unstructured); ok {
			deliver(object, exists)
		}
	}
	_, informer := toolscache.NewInformerWithOptions(toolscache.InformerOptions{
		ObjectType: &unstructured.Unstructured{},
		Transform:  ctrlcache.TransformStripManagedFields(),
		ListerWatcher: &toolscache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				narrow(&options)
				return c.listKind(ctx, kind, options)
			},
			WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
				api, err := c.ResourceOf(kind)
				if err != nil {
					return nil, err
				}
				narrow(&options)
				return api.Watch(ctx, options)
			},
		},
		Handler: HandlerOf(pass),
	})
	go informer.RunWithContext(ctx)
	return informer.HasSynced
}

// EachObject visits the objects of the wanted resources, in one
// namespace or everywhere. It goes on past what it cannot list, and returns those errors.
func (c *Cluster) EachObject(ctx context.Context, namespace string, wanted func(schema.GroupResource) bool, visit func(resource string, object *unstructured.Unstructured) error) error {
	groups, err := c.discovery.ServerPreferredResources()
	errs := []error{err}
	for _, group := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "create"}}, groups) {
		version, _ := schema.ParseGroupVersion(group.GroupVersion)
		for _, resource := range group.APIResources {
			if !wanted(version.WithResource(resource.Name).GroupResource()) || namespace != "" && !resource.Namespaced {
				continue
			}
			api := c.dynamic.Resource(version.WithResource(resource.Name)).Namespace(namespace)
			list := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				return api.List(ctx, options)
			})
			errs = append(errs, list.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
				object, _ := item.(*unstructured.Unstructured)
				return visit(resource.Name, object)
			}))
		}
	}
	return errors.Join(errs...)
}
