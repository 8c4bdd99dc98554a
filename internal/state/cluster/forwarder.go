package cluster

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
)

// pageSize bounds how many whole objects of a consistent list are in memory at once.
const pageSize = 500

// Forwarder is a store for a reflector. It passes each event on, and keeps no objects.
type Forwarder[T any] struct {
	// Shrink returns what is needed of a listed object. The reflector holds that until the list is complete.
	Shrink   func(metav1.Object) T
	Replaced func(listed []T, resourceVersion string)
	Changed  func(object metav1.Object, exists bool)
	// Advanced, if set, is called for each bookmark.
	Advanced func(resourceVersion string)
	// AcceptsCached allows a list from the API server's cache, as an informer does. That may be stale, and comes in one
	// piece, but spares etcd and is faster.
	AcceptsCached bool
}

// A reflector looks for these interfaces at run time, and silently works without them.
var _ interface {
	toolscache.ReflectorBookmarkStore
	toolscache.TransformingStore
} = Forwarder[string]{}

// Reflector returns a reflector of the source's objects, which have the type of sample.
func (f Forwarder[T]) Reflector(
	source toolscache.ListerWatcherWithContext, sample metav1.Object,
) *toolscache.Reflector {
	reflector := toolscache.NewReflector(&toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			if !f.AcceptsCached {
				options.ResourceVersion = ""
			}
			page, err := source.ListWithContext(ctx, options)
			if err != nil {
				return nil, err
			}
			return f.shrinkPage(page)
		},
		WatchFuncWithContext: source.WatchWithContext,
	}, sample, f, 0)
	if !f.AcceptsCached {
		reflector.WatchListPageSize = pageSize // otherwise only the first list has pages
	}
	return reflector
}

// shrunk stands for an object in a reflector's list.
type shrunk[T any] struct {
	namespace, name string
	value           T
}

// GetObjectMeta implements metav1.ObjectMetaAccessor, through which the reflector gets a key.
func (s *shrunk[T]) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: s.namespace, Name: s.name}
}

// GetObjectKind implements runtime.Object.
func (*shrunk[T]) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// DeepCopyObject implements runtime.Object. The value is never changed.
func (s *shrunk[T]) DeepCopyObject() runtime.Object { return new(*s) }

func (f Forwarder[T]) shrink(item any) (*shrunk[T], error) {
	if already, ok := item.(*shrunk[T]); ok {
		return already, nil
	}
	object, err := meta.Accessor(item)
	if err != nil {
		return nil, err
	}
	value := f.Shrink(object) // first, because it may replace the names with shared ones
	return &shrunk[T]{object.GetNamespace(), object.GetName(), value}, nil
}

func (f Forwarder[T]) shrinkPage(page runtime.Object) (runtime.Object, error) {
	position, err := meta.ListAccessor(page)
	if err != nil {
		return nil, err
	}
	list := &metav1.List{
		ListMeta: metav1.ListMeta{ResourceVersion: position.GetResourceVersion(), Continue: position.GetContinue()},
	}
	// Each item is copied. Otherwise one that is kept would keep its whole page.
	return list, meta.EachListItemWithAlloc(page, func(item runtime.Object) error {
		small, err := f.shrink(item)
		list.Items = append(list.Items, runtime.RawExtension{Object: small})
		return err
	})
}

// Transformer implements cache.TransformingStore, for streamed lists.
func (f Forwarder[T]) Transformer() toolscache.TransformFunc {
	return func(item any) (any, error) { return f.shrink(item) }
}

// Replace implements cache.ReflectorStore.
func (f Forwarder[T]) Replace(items []any, resourceVersion string) error {
	listed := make([]T, len(items))
	for i, item := range items {
		small, err := f.shrink(item)
		if err != nil {
			return err
		}
		listed[i] = small.value
	}
	f.Replaced(listed, resourceVersion)
	return nil
}

// Add implements cache.ReflectorStore.
func (f Forwarder[T]) Add(item any) error { return f.pass(item, true) }

// Update implements cache.ReflectorStore.
func (f Forwarder[T]) Update(item any) error { return f.pass(item, true) }

// Delete implements cache.ReflectorStore.
func (f Forwarder[T]) Delete(item any) error { return f.pass(item, false) }

// Resync implements cache.ReflectorStore.
func (Forwarder[T]) Resync() error { return nil }

// Bookmark implements cache.ReflectorBookmarkStore.
func (f Forwarder[T]) Bookmark(resourceVersion string) error {
	if f.Advanced != nil {
		f.Advanced(resourceVersion)
	}
	return nil
}

func (f Forwarder[T]) pass(item any, exists bool) error {
	object, err := meta.Accessor(item)
	if err == nil {
		f.Changed(object, exists)
	}
	return err
}
