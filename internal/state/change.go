package state

import (
	"context"
	"path"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// The kinds that users of a Key tell apart.
const (
	TenantKind    = "Tenant"
	ProviderKind  = "IdentityProvider"
	NamespaceKind = "Namespace"
	PolicyKind    = tenancy.AccessPolicyKind
	RegoKind      = tenancy.RegoPolicyKind
	TemplateKind  = "RoleTemplate"
	BindingKind   = "RoleBinding"
	// PublishedKind is followed by the published object's own.
	PublishedKind = "published "
	SecretKind    = "Secret"
)

// Key identifies an object.
type Key struct{ Kind, Namespace, Name string }

// KeyOf takes the kind from the Go type, because informers leave TypeMeta empty.
func KeyOf(object metav1.Object) Key {
	if item, ok := object.(*tenancy.InventoryObject); ok {
		return Key{"inventory " + item.GetAPIVersion() + "/" + item.GetKind(), item.GetNamespace(), item.GetName()}
	}
	if source, ok := object.(*tenancy.Published); ok {
		return Key{PublishedKind + source.GroupVersionKind().GroupKind().String(), source.GetNamespace(), source.GetName()}
	}
	if other, ok := object.(*unstructured.Unstructured); ok {
		return Key{other.GroupVersionKind().GroupKind().String(), other.GetNamespace(), other.GetName()}
	}
	return Key{reflect.TypeOf(object).Elem().Name(), object.GetNamespace(), object.GetName()}
}

func (k Key) String() string { return k.Kind + " " + path.Join(k.Namespace, k.Name) }

// Change says that an object was added, changed or removed between two snapshots.
type Change struct {
	Key Key
	// WasInCluster and InCluster are the cluster's object of that key before and now, or nil.
	WasInCluster, InCluster metav1.Object
	Before, After           *tenancy.Snapshot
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

// InCluster returns the keys of the cluster's objects of one kind.
func (s *Store) InCluster(kind string) (keys []Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key := range s.inCluster {
		if key.Kind == kind {
			keys = append(keys, key)
		}
	}
	return keys
}
