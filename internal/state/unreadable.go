package state

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// SetUnreadable records why the sample's kind cannot be listed or watched. A nil cause means that it is readable again.
// While a kind is unreadable, its stored objects may be stale, so they count as broken.
func (s *Store) SetUnreadable(sample metav1.Object, cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	kind, before := KeyOf(sample).Kind, s.Latest()
	// Mark the kind first and unmark it last, so that no intermediate snapshot allows more than the old or the new one.
	if cause != nil {
		s.setSnapshot(before.WithUnreadable(sample, cause))
	}
	// Inventory objects are not marked one by one. There are many, and a policy that reads their kind fails anyway.
	_, isInventory := sample.(*tenancy.InventoryObject)
	if changes := (cause == nil) != (s.unreadable[kind] == nil); changes && !isInventory {
		s.unreadable[kind] = cause
		var updates []update
		for object := range objectsOf(s.inCluster[kind]) {
			updates = append(updates, update{KeyOf(object), object, nil, object})
		}
		s.publish(updates, affectsProviders(sample))
	}
	if cause == nil {
		s.setSnapshot(s.Latest().WithUnreadable(sample, nil))
	}
	s.notify(Change{Key: Key{Kind: kind}, Before: before, After: s.Latest()})
}
