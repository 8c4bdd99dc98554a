package cluster

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/tenantgate/tenantgate/internal/kube"
	"github.com/tenantgate/tenantgate/internal/state"
)

// ResourceOf returns a client for a kind. Its error wraps kube.ErrNotServed until the kind's CRD is installed.
func (c *Cluster) ResourceOf(
	ctx context.Context, kind schema.GroupVersionKind,
) (dynamic.NamespaceableResourceInterface, error) {
	resource, err := c.resolver.ForKind(ctx, kind)
	if err != nil {
		return nil, err
	}
	return c.dynamic.Resource(resource), nil
}

func isAbsent(_ context.Context, err error) bool { return kube.IsAbsent(err) }

func (c *Cluster) listKind(
	ctx context.Context, kind schema.GroupVersionKind, options metav1.ListOptions,
) (*unstructured.UnstructuredList, error) {
	resource, err := c.resolver.ForKind(ctx, kind)
	if err != nil {
		return nil, err
	}
	list, err := c.dynamic.Resource(resource).List(ctx, options)
	c.resolver.ForgetIfNotFound(resource, err)
	return list, err
}

// KindWatch selects the objects to watch, of any kind. A kind that is not served is treated as empty.
type KindWatch struct {
	Kind                         schema.GroupVersionKind
	LabelSelector, FieldSelector string
	// Trim, if set, shrinks an object before the informer caches it. It may be called again on a trimmed object.
	Trim    func(*unstructured.Unstructured)
	Deliver func(object *unstructured.Unstructured, exists bool)
}

// WatchKind delivers objects until ctx ends. The function that it returns reports whether the first list has been
// delivered.
func (c *Cluster) WatchKind(ctx context.Context, w KindWatch) toolscache.InformerSynced {
	return c.watchKind(ctx, w, newWatchHealth(c.watchHealth.limit).add(w.Kind.Kind, nil))
}

// watchAsPolicy is WatchKind for a kind that goes into the store. The store is told when the kind is unreadable.
func (c *Cluster) watchAsPolicy(ctx context.Context, w KindWatch, sample metav1.Object) {
	h := c.watchHealth.add(state.KeyOf(sample).Kind, sample)
	synced := c.watchKind(ctx, w, h)
	h.update(func() { h.synced = synced })
}

func (c *Cluster) watchKind(ctx context.Context, w KindWatch, h *kindHealth) toolscache.InformerSynced {
	_, informer := toolscache.NewInformerWithOptions(toolscache.InformerOptions{
		ObjectType: &unstructured.Unstructured{},
		Transform: func(item any) (any, error) {
			if object, ok := item.(*unstructured.Unstructured); ok {
				object.SetManagedFields(nil)
				if w.Trim != nil {
					w.Trim(object)
				}
			}
			return item, nil
		},
		ListerWatcher: h.instrument(&toolscache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				options.LabelSelector, options.FieldSelector = w.LabelSelector, w.FieldSelector
				// Ask for a consistent list. While a conversion webhook is down, the API server's cache stays
				// behind and reports no error.
				options.ResourceVersion = ""
				return c.listKind(ctx, w.Kind, options)
			},
			WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
				api, err := c.ResourceOf(ctx, w.Kind)
				if err != nil {
					return nil, err
				}
				options.LabelSelector, options.FieldSelector = w.LabelSelector, w.FieldSelector
				return api.Watch(ctx, options)
			},
		}, isAbsent),
		Handler: HandlerOf(func(event any, exists bool) {
			if object, ok := unwrapTombstone(event).(*unstructured.Unstructured); ok {
				w.Deliver(object, exists)
			}
		}),
	})
	go informer.RunWithContext(ctx)
	return informer.HasSynced
}

// Stub returns a copy that has only the object's identity, resourceVersion and deletionTimestamp.
func Stub(of *unstructured.Unstructured) *unstructured.Unstructured {
	stub := emptyOf(of.GroupVersionKind())
	stub.SetNamespace(of.GetNamespace())
	stub.SetName(of.GetName())
	stub.SetUID(of.GetUID())
	stub.SetResourceVersion(of.GetResourceVersion())
	stub.SetDeletionTimestamp(of.GetDeletionTimestamp())
	return stub
}

func emptyOf(kind schema.GroupVersionKind) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return object
}
