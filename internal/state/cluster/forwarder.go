package cluster

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
)

// Forwarder is a store for a reflector. It passes each event on, and keeps no objects.
type Forwarder struct {
	// Shrink, if set, is applied to each object of a streamed list as it arrives.
	Shrink   func(metav1.Object) metav1.Object
	Changed  func(object metav1.Object, exists bool)
	Replaced func(objects []metav1.Object, resourceVersion string)
}

// Add implements cache.ReflectorStore.
func (f Forwarder) Add(item any) error { return f.pass(item, true) }

// Update implements cache.ReflectorStore.
func (f Forwarder) Update(item any) error { return f.pass(item, true) }

// Delete implements cache.ReflectorStore.
func (f Forwarder) Delete(item any) error { return f.pass(item, false) }

// Resync implements cache.ReflectorStore.
func (Forwarder) Resync() error { return nil }

// Replace implements cache.ReflectorStore.
func (f Forwarder) Replace(items []any, resourceVersion string) error {
	objects := make([]metav1.Object, 0, len(items))
	for _, item := range items {
		if object, ok := item.(metav1.Object); ok {
			objects = append(objects, object)
		}
	}
	f.Replaced(objects, resourceVersion)
	return nil
}

// Transformer implements cache.TransformingStore.
func (f Forwarder) Transformer() toolscache.TransformFunc {
	return func(item any) (any, error) {
		if object, ok := item.(metav1.Object); ok && f.Shrink != nil {
			return f.Shrink(object), nil
		}
		return item, nil
	}
}

func (f Forwarder) pass(item any, exists bool) error {
	if object, ok := item.(metav1.Object); ok {
		f.Changed(object, exists)
	}
	return nil
}
