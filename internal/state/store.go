// Package state merges the objects of the policy files and of the cluster into
// the one snapshot and provider chain that reviews read.
package state

import (
	"context"
	"errors"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/internal/state/providerset"
	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/tokenreview"
)

// ErrDefinedTwice is the fault of an object that both sources have. Neither
// counts, since either could be the one that restricts.
var ErrDefinedTwice = errors.New("it is defined both in a policy file and in the cluster: remove one")

// Files is everything that a policy directory holds.
type Files struct {
	Objects map[Key]metav1.Object
	// Inputs has the content of each v1alpha1.Input's file, by the name written there.
	Inputs map[string][]byte
	// Positions has "file:line" for each object.
	Positions map[Key]string
	// Warnings say, with file and line, which parts of the Rego have no effect.
	Warnings []string
}

// Cluster is what a Store needs from the API server besides its objects.
type Cluster interface {
	// Current returns an error that wraps tenancy.ErrNotLoaded unless the
	// store has the cluster's objects and is being kept up to date.
	Current() error
	LookUpNamespace(context.Context, tenancy.Lookup) (*corev1.Namespace, error)
	LookUpRole(ctx context.Context, lookup tenancy.Lookup, name string) (rbac.Rules, error)
	LookUpObjects(
		ctx context.Context, lookup tenancy.Lookup, resource schema.GroupVersionResource, name string,
	) ([][]byte, error)
	SystemObjects(ctx context.Context, kind schema.GroupVersionKind, isSystems func(
		namespace string,
	) bool) ([][]byte, error)
}

// Store is safe for concurrent use. Writers take turns; readers never wait.
type Store struct {
	// ObserveUpstream, if set before the first object, hears of each call that a provider makes.
	ObserveUpstream func(provider string, status int, took time.Duration)

	log       *slog.Logger
	cluster   Cluster
	published atomic.Pointer[published]
	// onlyTenants is set once admission is known not to be asked about what lies outside tenants' namespaces.
	onlyTenants atomic.Bool

	mu          sync.Mutex
	files       Files
	aggregators []Key
	inCluster   byKind
	unreadable  map[string]error
	providers   providerset.Set
	watchers    map[*func(Change)]struct{}
}

// byKind holds objects so that those of one kind can be visited without the others.
type byKind map[string]map[Key]metav1.Object

func (b byKind) get(key Key) metav1.Object { return b[key.Kind][key] }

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
	s.providers = providerset.Set{Read: s.readInput, IsTenant: s.isTenant, Observe: s.observeUpstream, Log: log}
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

// LookUpNamespace is part of tenancy.Source.
func (s *Store) LookUpNamespace(ctx context.Context, lookup tenancy.Lookup) (*corev1.Namespace, error) {
	if s.cluster == nil {
		return nil, nil
	}
	return s.cluster.LookUpNamespace(ctx, lookup)
}

// LookUpRole is part of tenancy.Source.
func (s *Store) LookUpRole(ctx context.Context, lookup tenancy.Lookup, name string) (rbac.Rules, error) {
	if s.cluster == nil {
		return nil, nil
	}
	return s.cluster.LookUpRole(ctx, lookup, name)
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
	var changed []metav1.Object
	for key, object := range files.Objects {
		if !reflect.DeepEqual(object, s.files.Objects[key]) {
			changed = append(changed, object)
		}
	}
	for key, object := range s.files.Objects {
		if files.Objects[key] == nil {
			changed = append(changed, object)
		}
	}
	s.files, s.aggregators = files, aggregatorsOf(files)
	s.publish(changed, nil, true)
}

// Put adds or replaces an object of the cluster's.
func (s *Store) Put(object metav1.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := KeyOf(object)
	replaced := s.inCluster.get(key)
	if s.inCluster[key.Kind] == nil {
		s.inCluster[key.Kind] = map[Key]metav1.Object{}
	}
	s.inCluster[key.Kind][key] = object
	s.publish([]metav1.Object{object}, replaced, feedsProviders(object))
}

// Remove forgets an object of the cluster's.
func (s *Store) Remove(object metav1.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := KeyOf(object)
	delete(s.inCluster[key.Kind], key)
	s.publish([]metav1.Object{object}, object, feedsProviders(object))
}

// SetAdmission records whether our admission webhooks are in force.
func (s *Store) SetAdmission(active bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setSnapshot(s.published.Load().snapshot.WithAdmission(active))
}

// SetEvictionsUnseen records that our admission webhooks are not sent evictions.
func (s *Store) SetEvictionsUnseen(unseen bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setSnapshot(s.published.Load().snapshot.WithEvictionsUnseen(unseen))
}

func (s *Store) setSnapshot(snapshot *tenancy.Snapshot) {
	next := *s.published.Load()
	next.snapshot = snapshot
	s.published.Store(&next)
}

// Latest returns the snapshot even if it is too old or too new to decide by.
func (s *Store) Latest() *tenancy.Snapshot { return s.published.Load().snapshot }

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
		s.notify(Change{key, replaced, s.trusted(key), before.snapshot, next.snapshot})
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

// effective returns the object of that key, if any, and what is wrong with it.
// Those from files were checked when they were read.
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
