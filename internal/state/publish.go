package state

import (
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// An update is a change to one kind and name, in the files or in the cluster.
type update struct {
	key Key
	// object is the one that was added, changed or removed.
	object metav1.Object
	// wasInCluster and inCluster are the cluster's object that it replaced, and the one that there is now, or nil.
	wasInCluster, inCluster metav1.Object
}

// publish builds and stores the next snapshot, and then notifies the watchers. The caller holds the lock.
func (s *Store) publish(updates []update, rebuildProviders bool) {
	before := s.published.Load()
	next := *before
	next.inFiles = s.files.Objects
	for _, u := range updates {
		next.snapshot = s.apply(next.snapshot, u)
	}
	if slices.ContainsFunc(updates, func(u update) bool { return isClusterRole(u.object) }) {
		next.snapshot = s.aggregate(next.snapshot)
	}
	if slices.ContainsFunc(updates, func(u update) bool { return isSystemRego(u.object) }) {
		next.snapshot.Rego().CompileSystem()
	}
	if rebuildProviders {
		next.chain, next.providers = s.providers.Build()
	}
	s.published.Store(&next)
	for _, u := range updates {
		if s.unreadable[u.key.Kind] != nil {
			u.inCluster = nil
		}
		s.notify(Change{u.key, u.wasInCluster, u.inCluster, before.snapshot, next.snapshot})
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
func (s *Store) apply(snapshot *tenancy.Snapshot, u update) *tenancy.Snapshot {
	key := u.key
	object, err := s.effective(key, u.inCluster)
	if key.Kind == ProviderKind {
		provider, _ := object.(*v1alpha1.IdentityProvider)
		s.providers.Declare(key.Name, provider, err)
	}
	switch {
	case object == nil:
		return snapshot.Without(u.object)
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
func (s *Store) effective(key Key, fromCluster metav1.Object) (metav1.Object, error) {
	switch fromFile := s.files.Objects[key]; {
	case fromCluster == nil:
		return fromFile, nil
	case fromFile != nil:
		return fromCluster, ErrDefinedTwice
	case s.unreadable[key.Kind] != nil:
		return fromCluster, s.unreadable[key.Kind]
	}
	return fromCluster, kinds.ValidateInCluster(fromCluster).ToAggregate()
}
