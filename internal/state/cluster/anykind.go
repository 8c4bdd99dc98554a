package cluster

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"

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

// KindWatch says which objects of any kind to watch. A kind that is not served has none.
type KindWatch struct {
	Kind                         schema.GroupVersionKind
	LabelSelector, FieldSelector string
	// Trim, if set, cuts an object down before the informer keeps it. It may get its own result again.
	Trim    func(*unstructured.Unstructured)
	Deliver func(object *unstructured.Unstructured, exists bool)
}

// WatchKind delivers objects until ctx ends, and returns what tells when it has delivered all.
func (c *Cluster) WatchKind(ctx context.Context, w KindWatch) toolscache.InformerSynced {
	return c.watchKind(ctx, w, newContact(c.contact.limit).add(w.Kind.Kind, nil))
}

// watchAsPolicy is WatchKind for a kind that feeds the store, which is told while it cannot be read.
func (c *Cluster) watchAsPolicy(ctx context.Context, w KindWatch, sample metav1.Object) {
	h := c.contact.add(state.KeyOf(sample).Kind, sample)
	synced := c.watchKind(ctx, w, h)
	h.update(func() { h.synced = synced })
}

func (c *Cluster) watchKind(ctx context.Context, w KindWatch, h *health) toolscache.InformerSynced {
	_, informer := toolscache.NewInformerWithOptions(toolscache.InformerOptions{
		ObjectType: &unstructured.Unstructured{},
		Transform: func(item any) (any, error) {
			if object, ok := item.(*unstructured.Unstructured); ok {
				if object.SetManagedFields(nil); w.Trim != nil {
					w.Trim(object)
				}
			}
			return item, nil
		},
		ListerWatcher: h.follow(&toolscache.ListWatch{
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
			if object, ok := withoutTombstone(event).(*unstructured.Unstructured); ok {
				w.Deliver(object, exists)
			}
		}),
	})
	go informer.RunWithContext(ctx)
	return informer.HasSynced
}

// Stub returns an object that has only what tells it from others.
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

// EachObject visits the objects of the wanted resources, in one
// namespace or everywhere. It goes on past what it cannot list, and returns those errors.
func (c *Cluster) EachObject(ctx context.Context, namespace string, wanted func(schema.GroupResource) bool, visit func(
	resource string, object *unstructured.Unstructured,
) error) error {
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
