// Package state merges the objects of the policy files and of the cluster into
// the one snapshot and provider chain that reviews read.
package state

import (
	"context"
	"errors"
	"log/slog"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tenantgate/tenantgate/internal/state/providerset"
	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/tokenreview"
)

// ErrDefinedTwice is the fault of an object that exists both in a file and in the cluster. Neither version is used,
// because either could be the stricter one.
var ErrDefinedTwice = errors.New("it is defined both in a policy file and in the cluster: remove one")

// Files is everything that a policy directory holds.
type Files struct {
	Objects map[Key]metav1.Object
	// Inputs holds the content of each file that a v1alpha1.Input names, by that name.
	Inputs map[string][]byte
	// Positions has "file:line" for each object.
	Positions map[Key]string
	// Warnings say, with file and line, which parts of the Rego have no effect.
	Warnings []string
}

// Cluster is what a Store needs from the API server besides its objects.
type Cluster interface {
	// Current returns an error that wraps tenancy.ErrNotLoaded, unless the store has the cluster's objects and is
	// receiving updates.
	Current() error
	LookUpNamespace(context.Context, tenancy.Lookup) (*corev1.Namespace, error)
	LookUpRole(ctx context.Context, lookup tenancy.Lookup, name string) (rbac.Rules, error)
	LookUpObjects(
		ctx context.Context, lookup tenancy.Lookup, resource schema.GroupVersionResource, name string,
	) ([][]byte, error)
	SystemObjects(
		ctx context.Context, kind schema.GroupVersionKind, isSystemNamespace func(string) bool,
	) ([][]byte, error)
}

// Store holds the objects of both sources, and publishes a new snapshot after each change. It is safe for concurrent
// use. Writers take a lock. Reading the snapshot never blocks.
type Store struct {
	// ObserveUpstream is called after each request that a provider sends to its upstream. It is optional. Set it before
	// adding objects.
	ObserveUpstream func(provider string, status int, took time.Duration)

	log       *slog.Logger
	cluster   Cluster
	published atomic.Pointer[published]
	// admitsOnlyTenants is set if the API server is known to call admission only for tenant namespaces.
	admitsOnlyTenants atomic.Bool

	mu          sync.Mutex
	files       Files
	aggregators []Key
	inCluster   byKind
	unreadable  map[string]error
	providers   providerset.Set
	watchers    map[*func(Change)]struct{}
}

// published is what readers see. It is never modified, only replaced.
type published struct {
	snapshot  *tenancy.Snapshot
	chain     *tokenreview.Chain
	providers map[string]providerset.Provider
	inFiles   map[Key]metav1.Object
}

// New returns an empty store. cluster is nil if there is none.
func New(options tenancy.Options, cluster Cluster, log *slog.Logger) *Store {
	s := &Store{
		log: log, cluster: cluster, inCluster: byKind{}, unreadable: map[string]error{},
		watchers: map[*func(Change)]struct{}{},
	}
	s.providers = providerset.Set{
		Read:     s.readInput,
		IsTenant: s.isTenant,
		Observe:  s.observeUpstream,
		Log:      log,
		Loading:  cluster != nil,
	}
	s.published.Store(&published{snapshot: tenancy.New(options), chain: tokenreview.NewChain()})
	return s
}

// Snapshot is part of tenancy.Source.
func (s *Store) Snapshot() (*tenancy.Snapshot, error) {
	if s.cluster != nil {
		if err := s.cluster.Current(); err != nil {
			return nil, err
		}
	}
	return s.published.Load().snapshot, nil
}

// Position returns "file:line" for an object of the policy files, or "".
func (s *Store) Position(key Key) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.files.Positions[key]
}

// Chain implements tokenreview.Source.
func (s *Store) Chain() *tokenreview.Chain { return s.published.Load().chain }

// InFiles reports whether a policy file defines an object of this kind and name.
func (s *Store) InFiles(object metav1.Object) bool {
	return s.published.Load().inFiles[KeyOf(object)] != nil
}

// SetFiles replaces the files' objects in one step.
func (s *Store) SetFiles(files Files) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var changed []update
	for key, object := range files.Objects {
		if !reflect.DeepEqual(object, s.files.Objects[key]) {
			changed = append(changed, update{key, object, nil, s.inCluster.get(key)})
		}
	}
	for key, object := range s.files.Objects {
		if files.Objects[key] == nil {
			changed = append(changed, update{key, object, nil, s.inCluster.get(key)})
		}
	}
	s.files, s.aggregators = files, aggregatorsOf(files)
	s.publish(changed, true)
}

// Put adds or replaces an object from the cluster.
func (s *Store) Put(object metav1.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := KeyOf(object)
	replaced := s.inCluster.get(key)
	s.inCluster.put(key, object)
	s.publish([]update{{key, object, replaced, object}}, affectsProviders(object))
}

// Remove removes an object from the cluster's side of the store.
func (s *Store) Remove(object metav1.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := KeyOf(object)
	delete(s.inCluster[key.Kind], key.withinKind())
	s.publish([]update{{key, object, object, nil}}, affectsProviders(object))
}

// Replace makes a list all that the cluster has of a kind. It applies the objects one by one, and the removals first.
// Only one goroutine may change that kind.
func (s *Store) Replace(kind string, list []Listed) {
	gone := map[types.NamespacedName]bool{}
	for _, key := range s.InCluster(kind) {
		gone[key.withinKind()] = true
	}
	for _, listed := range list {
		delete(gone, listed.name)
	}
	for name := range gone {
		s.Remove(s.ObjectInCluster(Key{kind, name.Namespace, name.Name}))
	}
	for _, listed := range list {
		s.Put(listed.kept.object(listed.name))
	}
}

// SetAdmission records whether the API server calls tenantgate's admission webhooks.
func (s *Store) SetAdmission(active bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setSnapshot(s.published.Load().snapshot.WithAdmission(active))
}

// SetEvictionsUnseen records whether evictions bypass tenantgate's admission webhooks.
func (s *Store) SetEvictionsUnseen(unseen bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setSnapshot(s.published.Load().snapshot.WithEvictionsUnseen(unseen))
}

// SetOwnObjectsUnseen records whether tenants' cluster-scoped objects bypass tenantgate's admission webhooks.
func (s *Store) SetOwnObjectsUnseen(unseen bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setSnapshot(s.published.Load().snapshot.WithOwnObjectsUnseen(unseen))
}

func (s *Store) setSnapshot(snapshot *tenancy.Snapshot) {
	next := *s.published.Load()
	next.snapshot = snapshot
	s.published.Store(&next)
}

// Latest returns the snapshot even if it is stale or not fully loaded. Use Snapshot to decide a request.
func (s *Store) Latest() *tenancy.Snapshot { return s.published.Load().snapshot }
