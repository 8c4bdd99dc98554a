package tenancy

import (
	"cmp"
	"iter"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// A kind of package v1alpha1 needs no code in this package unless reviews need an index of it. The snapshot keeps its
// objects as they are, by type and name.

func storedKey(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "/" + name
}

// Get returns an object of a kind of package v1alpha1 that has no index of its own, such as an IdentityProvider.
// It returns nil if the object does not exist. It returns an error if the object is broken, or if its kind cannot be
// read. Whatever the object could have restricted must then be refused.
func Get[T any, P interface {
	*T
	v1alpha1.Object
}](s *Snapshot, namespace, name string) (P, error) {
	if object, ok := s.stored.Get(reflect.TypeFor[P]()).Get(storedKey(namespace, name)).(P); ok {
		return object, nil
	}
	kind := reflect.TypeFor[T]().Name()
	return nil, cmp.Or(s.FaultOf(Object{kind, namespace, name}), s.FaultOf(Object{Kind: kind}))
}

// Provider returns the IdentityProvider of that name, or nil if it is missing or broken.
func (s *Snapshot) Provider(name string) *v1alpha1.IdentityProvider {
	if name == "" {
		return nil
	}
	provider, _ := Get[v1alpha1.IdentityProvider](s, "", name) // a provider restricts nothing
	return provider
}

// Providers yields the IdentityProviders in no fixed order.
func (s *Snapshot) Providers() iter.Seq[*v1alpha1.IdentityProvider] {
	return func(yield func(*v1alpha1.IdentityProvider) bool) {
		s.stored.Get(reflect.TypeFor[*v1alpha1.IdentityProvider]()).Each(func(object metav1.Object) bool {
			provider, ok := object.(*v1alpha1.IdentityProvider)
			return !ok || yield(provider)
		})
	}
}
