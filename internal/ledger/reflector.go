package ledger

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	watching "github.com/tenantgate/tenantgate/internal/state/cluster"
)

func (c *cluster) watch(ctx context.Context, resource schema.GroupResource, into *observer, listed func(error)) {
	source := c.listWatch(resource, metav1.NamespaceAll)
	cache.NewReflector(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.ResourceVersion = "" // ask for a consistent list; a reflector would accept a stale one
			list, err := source.ListWithContext(ctx, options)
			if err == nil {
				return into.summarizePage(resource, list)
			}
			if ctx.Err() == nil {
				listed(err)
			}
			return nil, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			w, err := source.WatchWithContext(ctx, options)
			return w, watching.RelistAfterOutage(err)
		},
	}, quota.NewObject(resource), forwardingStore{
		shrink:  func(object metav1.Object) metav1.Object { return into.summarize(resource, object) },
		changed: func(object metav1.Object, exists bool) { into.update(resource, object, exists) },
		replaced: func(objects []metav1.Object, at uint64) {
			into.replace(resource, objects, at)
			listed(nil)
		},
	}, 0).RunWithContext(ctx)
}

func (c *cluster) watchLedgers(ctx context.Context, ledgerChanged func(string, bool)) {
	changed := func(object metav1.Object, _ bool) {
		if tenant, hasPrefix := strings.CutPrefix(object.GetName(), namePrefix); hasPrefix {
			ledgerChanged(tenant, object.GetLabels()[v1alpha1.LedgerLabel] != "")
		}
	}
	cache.NewReflector(c.listWatch(corev1.Resource("configmaps"), v1alpha1.SystemHome), &metav1.PartialObjectMetadata{},
		forwardingStore{changed: changed, replaced: func(objects []metav1.Object, _ uint64) {
			for _, object := range objects {
				changed(object, true)
			}
		}}, 0).RunWithContext(ctx)
}

// listWatch fetches only metadata, unless the quota needs more than the number of objects.
func (c *cluster) listWatch(resource schema.GroupResource, namespace string) *cache.ListWatch {
	switch {
	case v1alpha1.IsPolicyResource(resource):
		return c.policyListWatch(resource)
	case needsFullObject(resource) && resource.Group == "":
		return cache.NewListWatchFromClient(c.typed.CoreV1().RESTClient(), resource.Resource, namespace,
			fields.Everything())
	}
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			served, err := c.resolver.ForResource(ctx, resource)
			if err != nil {
				return nil, err
			}
			var list runtime.Object
			if needsFullObject(resource) {
				list, err = c.untyped.Resource(served).Namespace(namespace).List(ctx, options)
			} else {
				list, err = c.partial.Resource(served).Namespace(namespace).List(ctx, options)
			}
			c.resolver.ForgetIfNotFound(served, err)
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			served, err := c.resolver.ForResource(ctx, resource)
			switch {
			case err != nil:
				return nil, err
			case needsFullObject(resource):
				return c.untyped.Resource(served).Namespace(namespace).Watch(ctx, options)
			}
			return c.partial.Resource(served).Namespace(namespace).Watch(ctx, options)
		},
	}
}

func (c *cluster) policyListWatch(resource schema.GroupResource) *cache.ListWatch {
	newList := func() client.ObjectList {
		// These calls cannot fail, because the client knows every policy kind.
		kind, _ := c.objects.RESTMapper().KindFor(resource.WithVersion(""))
		empty, _ := c.objects.Scheme().New(kind.GroupVersion().WithKind(kind.Kind + "List"))
		list, _ := empty.(client.ObjectList)
		return list
	}
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list := newList()
			return list, c.objects.List(ctx, list,
				&client.ListOptions{Raw: &options, Limit: options.Limit, Continue: options.Continue})
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return c.objects.Watch(ctx, newList(), &client.ListOptions{Raw: &options})
		},
	}
}

// forwardingStore is a store for a reflector. It passes each event on, and keeps no objects.
type forwardingStore struct {
	// shrink, if set, is applied to each object of a streamed list as it arrives.
	shrink   func(metav1.Object) metav1.Object
	changed  func(object metav1.Object, exists bool)
	replaced func(objects []metav1.Object, at uint64)
}

func (f forwardingStore) Add(item any) error    { return f.pass(item, true) }
func (f forwardingStore) Update(item any) error { return f.pass(item, true) }
func (f forwardingStore) Delete(item any) error { return f.pass(item, false) }
func (forwardingStore) Resync() error           { return nil }

// Transformer implements cache.TransformingStore.
func (f forwardingStore) Transformer() cache.TransformFunc {
	return func(item any) (any, error) {
		if object, ok := item.(metav1.Object); ok && f.shrink != nil {
			return f.shrink(object), nil
		}
		return item, nil
	}
}

func (f forwardingStore) pass(item any, exists bool) error {
	if object, ok := item.(metav1.Object); ok {
		f.changed(object, exists)
	}
	return nil
}

func (f forwardingStore) Replace(items []any, at string) error {
	objects := make([]metav1.Object, 0, len(items))
	for _, item := range items {
		if object, ok := item.(metav1.Object); ok {
			objects = append(objects, object)
		}
	}
	f.replaced(objects, version(at))
	return nil
}
