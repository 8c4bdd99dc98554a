package state

import (
	"context"
	"iter"
	"maps"
	"path"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// These are the values of Key.Kind that callers check for.
const (
	TenantKind    = "Tenant"
	ClassKind     = "TenantClass"
	ProviderKind  = "IdentityProvider"
	NamespaceKind = "Namespace"
	PolicyKind    = tenancy.AccessPolicyKind
	RegoKind      = tenancy.RegoPolicyKind
	TemplateKind  = "RoleTemplate"
	BindingKind   = "RoleBinding"
	// InventoryKind and PublishedKind are prefixes. The object's own kind follows.
	InventoryKind   = "inventory "
	PublishedKind   = "published "
	SecretKind      = "Secret"
	ClusterRoleKind = "ClusterRole"
	CRDKind         = "CustomResourceDefinition"
	// WebhooksKind has no objects. SetAskedEverywhere reports a change of this kind.
	WebhooksKind = "webhooks"
)

// Key identifies an object.
type Key struct{ Kind, Namespace, Name string }

// KeyOf returns the key of an object.
func KeyOf(object metav1.Object) Key { return Key(tenancy.ObjectOf(object)) }

func (k Key) String() string { return k.Kind + " " + path.Join(k.Namespace, k.Name) }

// Change says that an object was added, changed or removed between two snapshots.
// If its Key has no Name, a whole kind has become readable or unreadable.
type Change struct {
	Key Key
	// WasInCluster and InCluster are the cluster's object with that key before and after the change, or nil.
	WasInCluster, InCluster metav1.Object
	Before, After           *tenancy.Snapshot
}

// ClassTenants returns the tenants whose settings have changed with their class.
func (c Change) ClassTenants() (names []string) {
	name := c.Key.Name
	if c.Key.Kind == ClassKind && !tenancy.SameSettings(c.Before.Class(name), c.After.Class(name)) {
		for tenant := range c.After.TenantsOfClass(name) {
			names = append(names, tenant.Name)
		}
	}
	return names
}

// Watch calls notify after each change is published, until ctx ends. notify
// runs under the store's lock: it must be quick and must not call the store.
func (s *Store) Watch(ctx context.Context, notify func(Change)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchers[&notify] = struct{}{}
	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.watchers, &notify)
	})
}

// OnEachChange calls read at once, and again after each burst of changes, until ctx ends.
func (s *Store) OnEachChange(ctx context.Context, read func()) {
	changed := make(chan struct{}, 1)
	s.Watch(ctx, func(Change) {
		select {
		case changed <- struct{}{}:
		default:
		}
	})
	for {
		read()
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

// ObjectsInCluster yields the cluster's objects of one kind, as they are now. They must not be changed. It holds the
// lock only to copy their records.
func (s *Store) ObjectsInCluster(kind string) iter.Seq[metav1.Object] {
	s.mu.Lock()
	defer s.mu.Unlock()
	return objectsOf(maps.Clone(s.inCluster[kind]))
}

// ObjectInCluster returns one of those objects, or nil.
func (s *Store) ObjectInCluster(key Key) metav1.Object {
	s.mu.Lock()
	kept := s.inCluster[key.Kind][key.withinKind()]
	s.mu.Unlock()
	if kept == nil {
		return nil
	}
	return kept.object(key.withinKind()) // this may decode, so it comes after the lock
}

// InCluster returns the keys of the cluster's objects of one kind.
func (s *Store) InCluster(kind string) (keys []Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name := range s.inCluster[kind] {
		keys = append(keys, Key{kind, name.Namespace, name.Name})
	}
	return keys
}
