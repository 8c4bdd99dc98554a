package hostclaims

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	watching "github.com/tenantgate/tenantgate/internal/state/cluster"
)

// summary stands for an object while a reflector collects a list, so that the full objects are never all in memory.
type summary struct {
	metav1.PartialObjectMetadata
	object *object
}

// indexStore is a store for a reflector. It passes each event on to the index.
type indexStore struct {
	watching.Forwarder
	resource schema.GroupResource
	index    *index
}

func newIndexStore(resource schema.GroupResource, into *index) *indexStore {
	s := &indexStore{resource: resource, index: into}
	s.Forwarder = watching.Forwarder{
		Shrink:   func(item metav1.Object) metav1.Object { return s.summarize(item) },
		Changed:  func(item metav1.Object, exists bool) { into.update(s.summarize(item).object, exists) },
		Replaced: s.replace,
	}
	return s
}

// Bookmark implements cache.ReflectorBookmarkStore.
func (s *indexStore) Bookmark(at string) error {
	s.index.advance(s.resource, parseVersion(at))
	return nil
}

func (s *indexStore) replace(items []metav1.Object, at string) {
	objects := make([]*object, len(items))
	for i, item := range items {
		objects[i] = s.summarize(item).object
	}
	s.index.replace(s.resource, objects, parseVersion(at))
}

// summarize returns a summary as it is.
func (s *indexStore) summarize(item metav1.Object) *summary {
	if short, ok := item.(*summary); ok {
		return short
	}
	raw, _ := json.Marshal(item) // cannot fail: the object came from JSON
	short := &summary{object: newObject(s.resource, item, raw)}
	short.Namespace, short.Name = item.GetNamespace(), item.GetName()
	return short
}

func (s *indexStore) summarizePage(page *unstructured.UnstructuredList) *metav1.List {
	list := &metav1.List{
		ListMeta: metav1.ListMeta{ResourceVersion: page.GetResourceVersion(), Continue: page.GetContinue()},
	}
	for i := range page.Items {
		list.Items = append(list.Items, runtime.RawExtension{Object: s.summarize(&page.Items[i])})
	}
	return list
}
