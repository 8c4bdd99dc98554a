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
	watching.Forwarder[summary]{
		Shrink:  func(object metav1.Object) summary { return into.summarize(resource, object) },
		Changed: func(object metav1.Object, exists bool) { into.update(resource, object, exists) },
		Replaced: func(objects []summary, at string) {
			into.replace(resource, objects, version(at))
			listed(nil)
		},
	}.Reflector(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, err := source.ListWithContext(ctx, options)
			if err != nil && ctx.Err() == nil {
				listed(err)
			}
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			w, err := source.WatchWithContext(ctx, options)
			return w, watching.RelistAfterOutage(err)
		},
	}, quota.NewObject(resource)).RunWithContext(ctx)
}

func (c *cluster) watchLedgers(ctx context.Context, ledgerChanged func(string, bool)) {
	changed := func(object metav1.Object, _ bool) {
		if tenant, hasPrefix := strings.CutPrefix(object.GetName(), namePrefix); hasPrefix {
			ledgerChanged(tenant, object.GetLabels()[v1alpha1.LedgerLabel] != "")
		}
	}
	// A listed ledger is reported as it arrives, so nothing of it needs to be kept.
	watching.Forwarder[struct{}]{
		Shrink:   func(object metav1.Object) struct{} { changed(object, true); return struct{}{} },
		Replaced: func([]struct{}, string) {},
		Changed:  changed,
	}.Reflector(c.listWatch(corev1.Resource("configmaps"), v1alpha1.SystemHome), &metav1.PartialObjectMetadata{}).
		RunWithContext(ctx)
}

// needsFullObject reports whether the quota needs more than an object's metadata.
func needsFullObject(resource schema.GroupResource) bool {
	_, onlyCounted := quota.NewObject(resource).(*metav1.PartialObjectMetadata)
	return !onlyCounted
}

// listWatch fetches only metadata, unless the quota needs more than the number of objects.
func (c *cluster) listWatch(resource schema.GroupResource, namespace string) *cache.ListWatch {
	switch {
	case v1alpha1.IsPolicyResource(resource):
		kind, _ := c.objects.RESTMapper().KindFor(resource.WithVersion("")) // the client knows every policy kind
		return watching.ListWatchOf(c.objects, kind)
	case needsFullObject(resource) && resource.Group == "":
		return cache.NewListWatchFromClient(c.Typed.CoreV1().RESTClient(), resource.Resource, namespace,
			fields.Everything())
	}
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			served, err := c.Resolver.ForResource(ctx, resource)
			if err != nil {
				return nil, err
			}
			var list runtime.Object
			if needsFullObject(resource) {
				list, err = c.Untyped.Resource(served).Namespace(namespace).List(ctx, options)
			} else {
				list, err = c.Partial.Resource(served).Namespace(namespace).List(ctx, options)
			}
			c.Resolver.ForgetIfNotFound(served, err)
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			served, err := c.Resolver.ForResource(ctx, resource)
			switch {
			case err != nil:
				return nil, err
			case needsFullObject(resource):
				return c.Untyped.Resource(served).Namespace(namespace).Watch(ctx, options)
			}
			return c.Partial.Resource(served).Namespace(namespace).Watch(ctx, options)
		},
	}
}
