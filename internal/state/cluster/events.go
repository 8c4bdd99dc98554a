package cluster

import (
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/internal/state"
)

// HandlerOf returns an event handler that passes additions, updates and deletions to one function.
func HandlerOf(pass func(event any, exists bool)) toolscache.ResourceEventHandler {
	return toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { pass(object, true) },
		UpdateFunc: func(_, object any) { pass(object, true) },
		DeleteFunc: func(object any) { pass(object, false) },
	}
}

func unwrapTombstone(event any) any {
	if tombstone, ok := event.(toolscache.DeletedFinalStateUnknown); ok {
		return tombstone.Obj
	}
	return event
}

func (c *Cluster) deliver(store *state.Store, event any, exists bool) {
	switch object := unwrapTombstone(event).(type) {
	case *admissionregistrationv1.ValidatingWebhookConfiguration:
		if !exists {
			object = nil
		}
		c.setWebhooks(store, func(w *webhookState) { w.stored = object })
	case client.Object:
		if exists {
			store.Put(object)
		} else {
			store.Remove(object)
		}
	}
}
