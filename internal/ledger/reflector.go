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
	}, quota.NewObject(resource), watching.Forwarder{
		Shrink:  func(object metav1.Object) metav1.Object { return into.summarize(resource, object) },
		Changed: func(object metav1.Object, exists bool) { into.update(resource, object, exists) },
		Replaced: func(objects []metav1.Object, at string) {
			into.replace(resource, objects, version(at))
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
		watching.Forwarder{Changed: changed, Replaced: func(objects []metav1.Object, _ string) {
			for _, object := range objects {
				changed(object, true)
			}
		}}, 0).RunWithContext(ctx)
}

// listWatch fetches only metadata, unless the quota needs more than the number of objects.
func (c *cluster) listWatch(resource schema.GroupResource, namespace string) *cache.ListWatch {
	switch {
	case v1alpha1.IsPolicyResource(resource):
		kind, _ := c.objects.RESTMapper().KindFor(resource.WithVersion("")) // the client knows every policy kind
		return watching.ListWatchOf(c.objects, kind)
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
