package ledger

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kube"
	"github.com/tenantgate/tenantgate/internal/state"
	watching "github.com/tenantgate/tenantgate/internal/state/cluster"
)

// InCluster returns ledgers that all replicas share.
func InCluster(config *rest.Config, api *watching.Cluster, store *state.Store, log *slog.Logger) (*Ledgers, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // batching bounds each tenant by itself
	partial, partialErr := metadata.NewForConfig(config)
	untyped, untypedErr := dynamic.NewForConfig(config)
	config.ContentType = runtime.ContentTypeProtobuf
	typed, typedErr := kubernetes.NewForConfig(config)
	if err := errors.Join(partialErr, untypedErr, typedErr); err != nil {
		return nil, fmt.Errorf("creating the quota clients: %w", err)
	}
	return &Ledgers{
		storage: configMaps{typed.CoreV1().ConfigMaps(v1alpha1.SystemHome)},
		world: &cluster{
			typed: typed, partial: partial, untyped: untyped, tenants: api.Cache, objects: api.Client,
			resolver: kube.NewResolver(typed.DiscoveryClient),
		},
		mayLookUp: api.MayLookUp, store: store, log: log, waiting: map[string][]*claim{},
	}, nil
}

type cluster struct {
	typed    kubernetes.Interface
	partial  metadata.Interface
	untyped  dynamic.Interface
	tenants  client.Reader
	objects  client.WithWatch
	resolver *kube.Resolver
}

func (c *cluster) fetch(ctx context.Context, slot quota.Slot) (quota.Object, error) {
	resource := schema.ParseGroupResource(slot.Resource)
	served, err := c.resolver.ForResource(ctx, resource)
	var list *metav1.PartialObjectMetadataList
	if err == nil {
		// Not a get: the right to get every kind would include the kubelets' API.
		list, err = c.partial.Resource(served).Namespace(slot.Namespace).List(ctx, metav1.ListOptions{
			FieldSelector: fields.OneTermEqualSelector("metadata.name", slot.Name).String(),
		})
	}
	// A 404 proves nothing: the object may be served under another version now.
	c.resolver.ForgetIfNotFound(served, err)
	if errors.Is(err, kube.ErrNotServed) || err == nil && len(list.Items) == 0 {
		return quota.Object{}, nil
	} else if err != nil {
		return quota.Object{}, err
	}
	return quota.Object{UID: list.Items[0].UID, Version: version(list.Items[0].ResourceVersion)}, nil
}

// listWatch gets whole objects only where more than their number counts.
func (c *cluster) listWatch(resource schema.GroupResource, namespace string) *cache.ListWatch {
	switch {
	case v1alpha1.IsPolicyResource(resource):
		return c.policyListWatch(resource)
	case isWhole(resource) && resource.Group == "":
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
			if isWhole(resource) {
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
			case isWhole(resource):
				return c.untyped.Resource(served).Namespace(namespace).Watch(ctx, options)
			}
			return c.partial.Resource(served).Namespace(namespace).Watch(ctx, options)
		},
	}
}

func (c *cluster) policyListWatch(resource schema.GroupResource) *cache.ListWatch {
	newList := func() client.ObjectList {
		// The client knows every kind of policy.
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

func (c *cluster) watch(ctx context.Context, resource schema.GroupResource, into *observer, listed func(error)) {
	source := c.listWatch(resource, metav1.NamespaceAll)
	cache.NewReflector(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.ResourceVersion = "" // a reflector would take any version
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
	}, quota.NewObject(resource), feed{
		changed: func(object metav1.Object, exists bool) { into.update(resource, object, exists) },
		replaced: func(objects []metav1.Object, at uint64) {
			into.replace(resource, objects, at)
			listed(nil)
		},
	}, 0).RunWithContext(ctx)
}

func (c *cluster) follow(ctx context.Context, touch func(string, bool)) {
	changed := func(object metav1.Object, _ bool) {
		if tenant, isNamedSo := strings.CutPrefix(object.GetName(), namePrefix); isNamedSo {
			touch(tenant, object.GetLabels()[v1alpha1.LedgerLabel] != "")
		}
	}
	cache.NewReflector(c.listWatch(corev1.Resource("configmaps"), v1alpha1.SystemHome), &metav1.PartialObjectMetadata{},
		feed{changed, func(objects []metav1.Object, _ uint64) {
			for _, object := range objects {
				changed(object, true)
			}
		}}, 0).RunWithContext(ctx)
}

// feed is a reflector's store that keeps nothing.
type feed struct {
	changed  func(object metav1.Object, exists bool)
	replaced func(objects []metav1.Object, at uint64)
}

func (f feed) Add(item any) error    { return f.pass(item, true) }
func (f feed) Update(item any) error { return f.pass(item, true) }
func (f feed) Delete(item any) error { return f.pass(item, false) }
func (feed) Resync() error           { return nil }

func (f feed) pass(item any, exists bool) error {
	if object, ok := item.(metav1.Object); ok {
		f.changed(object, exists)
	}
	return nil
}

func (f feed) Replace(items []any, at string) error {
	objects := make([]metav1.Object, 0, len(items))
	for _, item := range items {
		if object, ok := item.(metav1.Object); ok {
			objects = append(objects, object)
		}
	}
	f.replaced(objects, version(at))
	return nil
}
