package hostclaims

import (
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
)

// summary stands for an object while a reflector collects a list, so that the full objects are never all in memory.
type summary struct {
	metav1.PartialObjectMetadata
	object *object
}

// indexStore is a store for a reflector. It passes each event on to the index.
type indexStore struct {
	resource schema.GroupResource
	index    *index
}

func (s indexStore) Add(item any) error    { return s.pass(item, true) }
func (s indexStore) Update(item any) error { return s.pass(item, true) }
func (s indexStore) Delete(item any) error { return s.pass(item, false) }
func (indexStore) Resync() error           { return nil }

// Bookmark implements cache.ReflectorBookmarkStore.
func (s indexStore) Bookmark(at string) error {
	s.index.advance(s.resource, parseVersion(at))
	return nil
}

// Transformer implements cache.TransformingStore.
func (s indexStore) Transformer() cache.TransformFunc {
	return func(item any) (any, error) { return s.summarize(item) }
}

func (s indexStore) Replace(items []any, at string) error {
	objects := make([]*object, len(items))
	for i, item := range items {
		short, err := s.summarize(item)
		if err != nil {
			return err
		}
		objects[i] = short.object
	}
	s.index.replace(s.resource, objects, parseVersion(at))
	return nil
}

func (s indexStore) pass(item any, exists bool) error {
	short, err := s.summarize(item)
	if err == nil {
		s.index.update(short.object, exists)
	}
	return err
}

func (s indexStore) summarize(item any) (*summary, error) {
	switch item := item.(type) {
	case *summary:
		return item, nil
	case *unstructured.Unstructured:
		return s.summaryOf(item), nil
	}
	return nil, errors.New("the reflector delivered an unknown type")
}

func (s indexStore) summaryOf(full *unstructured.Unstructured) *summary {
	raw, _ := full.MarshalJSON() // cannot fail: the object came from JSON
	short := &summary{object: newObject(s.resource, full, raw)}
	short.Namespace, short.Name = full.GetNamespace(), full.GetName()
	return short
}

func (s indexStore) summarizePage(page *unstructured.UnstructuredList) *metav1.List {
	list := &metav1.List{
		ListMeta: metav1.ListMeta{ResourceVersion: page.GetResourceVersion(), Continue: page.GetContinue()},
	}
	for i := range page.Items {
		list.Items = append(list.Items, runtime.RawExtension{Object: s.summaryOf(&page.Items[i])})
	}
	return list
}
