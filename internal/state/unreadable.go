package state

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// SetUnreadable records why the cluster's objects of the sample's kind cannot be listed or watched, or with no cause
// that they can. Those that the store has may be out of date, so they are broken meanwhile.
func (s *Store) SetUnreadable(sample metav1.Object, cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	kind, before := KeyOf(sample).Kind, s.Latest()
	// Close first and open last, so that no review sees a snapshot that is more open than either state.
	if cause != nil {
		s.setSnapshot(before.WithUnreadable(sample, cause))
	}
	// The inventory fails a reader by kind, which spares its many objects the change.
	_, isInventory := sample.(*tenancy.InventoryObject)
	if changes := (cause == nil) != (s.unreadable[kind] == nil); changes && !isInventory {
		s.unreadable[kind] = cause
		s.publish(slices.Collect(maps.Values(s.inCluster[kind])), nil, feedsProviders(sample))
	}
	if cause == nil {
		s.setSnapshot(s.Latest().WithUnreadable(sample, nil))
	}
	s.notify(Change{Key: Key{Kind: kind}, Before: before, After: s.Latest()})
}

// trusted returns the cluster's object, unless its kind cannot be read.
func (s *Store) trusted(key Key) metav1.Object {
	if s.unreadable[key.Kind] != nil {
		return nil
	}
	return s.inCluster.get(key)
}
