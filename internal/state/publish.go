package state

import (
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// publish builds and stores the next snapshot, and then notifies the watchers. The caller holds the lock.
func (s *Store) publish(changed []metav1.Object, replaced metav1.Object, rebuildProviders bool) {
	before := s.published.Load()
	next := *before
	next.inFiles = s.files.Objects
	for _, object := range changed {
		next.snapshot = s.apply(next.snapshot, object)
	}
	if slices.ContainsFunc(changed, isClusterRole) {
		next.snapshot = s.aggregate(next.snapshot)
	}
	if slices.ContainsFunc(changed, isSystemRego) {
		next.snapshot.Rego().CompileSystem()
	}
	if rebuildProviders {
		next.chain, next.providers = s.providers.Build()
	}
	s.published.Store(&next)
	for _, object := range changed {
		key := KeyOf(object)
		s.notify(Change{key, replaced, s.readableObject(key), before.snapshot, next.snapshot})
	}
}

func (s *Store) notify(change Change) {
	for watcher := range s.watchers {
		(*watcher)(change)
	}
}

func isSystemRego(object metav1.Object) bool {
	_, isRego := object.(*v1alpha1.RegoPolicy)
	return isRego && object.GetNamespace() == v1alpha1.SystemHome
}

// apply brings the snapshot up to date for one kind and name.
func (s *Store) apply(snapshot *tenancy.Snapshot, changed metav1.Object) *tenancy.Snapshot {
	key := KeyOf(changed)
	object, err := s.effective(key)
	if key.Kind == ProviderKind {
		provider, _ := object.(*v1alpha1.IdentityProvider)
		s.providers.Declare(key.Name, provider, err)
	}
	switch {
	case object == nil:
		return snapshot.Without(changed)
	case err == nil:
		return snapshot.With(object)
	case errors.Is(err, s.unreadable[key.Kind]): // logged once for the kind
	default:
		s.log.Error("an object is not in effect", "object", key.String(), "cause", err)
	}
	if errors.Is(err, ErrDefinedTwice) {
		return snapshot.WithDoubled(object, s.files.Objects[key], err)
	}
	return snapshot.WithBroken(object, err)
}

// effective returns the object with that key, or nil, and what is wrong with it. It does not validate an object from a
// file, because that was done when the file was loaded.
func (s *Store) effective(key Key) (metav1.Object, error) {
	fromFile, fromCluster := s.files.Objects[key], s.inCluster.get(key)
	switch {
	case fromCluster == nil:
		return fromFile, nil
	case fromFile != nil:
		return fromCluster, ErrDefinedTwice
	case s.unreadable[key.Kind] != nil:
		return fromCluster, s.unreadable[key.Kind]
	}
	return fromCluster, kinds.ValidateInCluster(fromCluster).ToAggregate()
}
