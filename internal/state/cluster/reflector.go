package cluster

import (
	"context"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/internal/state"
)

// isNumerous reports whether a kind goes straight into the store. An informer would keep each whole object as well.
func isNumerous(kind kinds.Kind) bool {
	return kind.Kind == state.BindingKind || kind.Kind == state.NamespaceKind || kind.Kind == state.TenantKind
}

// reflectInto keeps the store's objects of a kind up to date until ctx ends.
func (c *Cluster) reflectInto(ctx context.Context, store *state.Store, kind kinds.Kind) {
	var isSynced atomic.Bool
	h := c.healthByResource[kind.Resource]
	h.update(func() { h.synced = isSynced.Load })
	source := h.instrument(
		ListWatchOf(c.Client, kind.GroupVersionKind),
		func(context.Context, error) bool { return false },
	)
	go Forwarder[state.Listed]{
		AcceptsCached: true,
		Shrink:        func(object metav1.Object) state.Listed { return state.NewListed(trimmed(object)) },
		Changed:       func(object metav1.Object, exists bool) { c.deliver(store, trimmed(object), exists) },
		Replaced: func(list []state.Listed, _ string) {
			store.Replace(kind.Kind, list)
			isSynced.Store(true)
		},
	}.Reflector(source, kind.New()).RunWithContext(ctx)
}

func trimmed(object metav1.Object) metav1.Object {
	_, _ = trimCommon(object) // it works in place, and cannot fail
	return object
}
