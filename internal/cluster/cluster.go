// Package cluster reads policy from the API server, and decides when what it
// has read is too old to trust.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/install"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// DefaultMaxStaleness is how long a snapshot outlives its connection to the API server.
const DefaultMaxStaleness = 5 * time.Minute

var errNotSynced = fmt.Errorf(`%w: still reading the cluster; is the API server up, and "tenantgate manifests" applied?`, tenancy.ErrNotLoaded)

// Cluster is a connection to one API server. It implements state.Cluster.
type Cluster struct {
	// Client talks to the API server itself; Cache reads what the informers have.
	Client client.Client
	Cache  client.Reader
	// AssumeAdmission is for audit mode, whose webhooks fail open on purpose.
	AssumeAdmission bool
	// Inventory has the kinds of data.inventory, and Publishable those that may be published. Set them before Run.
	Inventory, Publishable []schema.GroupVersionKind

	*lookups
	resources sync.Map // kind -> its client
	discovery *discovery.DiscoveryClient

	lifetime      context.Context
	end           context.CancelFunc
	watching      sync.Mutex
	systemObjects map[schema.GroupVersionKind]*systemObjects

	informers ctrlcache.Cache
	contact   *contact
	synced    atomic.Bool
	log       *slog.Logger
}

// New does no I/O, so that tenantgate can start before the API server. Close it after use.
func New(config *rest.Config, maxStaleness time.Duration, log *slog.Logger) (_ *Cluster, err error) {
	config = rest.CopyConfig(config)
	// A limiter shared by all would let one tenant's look-ups delay another's.
	config.QPS = -1
	c := &Cluster{contact: newContact(resourceNames(), maxStaleness), log: log}
	if c.Client, err = NewClient(config); err != nil {
		return nil, fmt.Errorf("creating the cluster client: %w", err)
	}

	config.WarningHandler = rest.NoWarnings{} // of old kinds that we list because they exist
	custom, customErr := dynamic.NewForConfig(config)
	c.discovery, err = discovery.NewDiscoveryClientForConfig(config)
	if err = errors.Join(err, customErr); err != nil {
		return nil, fmt.Errorf("creating the cluster client: %w", err)
	}

	config.Wrap(c.contact.observe)
	options := ctrlcache.Options{
		Scheme: c.Client.Scheme(), Mapper: c.Client.RESTMapper(), ByObject: map[client.Object]ctrlcache.ByObject{},
		DefaultTransform: ctrlcache.TransformStripManagedFields(), ReaderFailOnMissingInformer: true,
		SyncPeriod: new(time.Duration(0)),
		// Nothing lists by namespace, and that index would have a set for each.
		NewInformer: func(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, _ toolscache.Indexers) toolscache.SharedIndexInformer {
			return toolscache.NewSharedIndexInformer(source, kind, resync, nil)
		},
	}
	for _, kind := range watched {
		options.ByObject[kind.object] = kind.only
	}
	if c.informers, err = ctrlcache.New(config, options); err != nil {
		return nil, fmt.Errorf("creating the informers: %w", err)
	}
	c.Cache = c.informers
	if c.lookups, err = newLookups(c.Client); err != nil {
		return nil, err
	}
	c.lookups.dynamic, c.systemObjects = custom, map[schema.GroupVersionKind]*systemObjects{}
	c.lifetime, c.end = context.WithCancel(context.Background())
	return c, nil
}

// Current implements state.Cluster.
func (c *Cluster) Current() error {
	if !c.synced.Load() {
		return errNotSynced
	}
	return c.contact.check()
}

// Run feeds the store until ctx ends. It waits out any absence of the API server or the CRDs.
func (c *Cluster) Run(ctx context.Context, store *state.Store) error {
	delivered := append(c.watchInventory(ctx, store), c.watchPublished(ctx, store)...)
	for _, kind := range watched {
		informer, err := c.informers.GetInformer(ctx, kind.object, ctrlcache.BlockUntilSynced(false))
		if err != nil {
			return fmt.Errorf("watching %s: %w", kind.resource, err)
		}
		registration, err := informer.AddEventHandler(HandlerOf(func(object any, exists bool) { c.deliver(store, object, exists) }))
		if err != nil {
			return fmt.Errorf("watching %s: %w", kind.resource, err)
		}
		delivered = append(delivered, registration.HasSynced)
	}
	go func() {
		if toolscache.WaitForCacheSync(ctx.Done(), delivered...) {
			c.contact.start()
			c.synced.Store(true)
			c.announce(store)
			debug.FreeOSMemory() // the first lists are far larger than what is kept of them
		}
	}()
	return c.informers.Start(ctx)
}

// ReadOnce fills the store in place of Run, for a command that then exits.
func (c *Cluster) ReadOnce(ctx context.Context, store *state.Store, withSecrets bool) error {
	for _, kind := range watched {
		name := state.KeyOf(kind.object).Kind
		if name == state.SecretKind && !withSecrets {
			continue
		}
		options := &client.ListOptions{FieldSelector: kind.only.Field}
		if name == state.SecretKind {
			options.Namespace = v1alpha1.SystemHome
		}
		empty, err := c.Client.Scheme().New(kind.version.WithKind(name + "List"))
		list, _ := empty.(client.ObjectList)
		if err == nil {
			err = client.IgnoreNotFound(c.Client.List(ctx, list, options)) // before we are installed
		}
		if err == nil {
			err = meta.EachListItem(list, func(item runtime.Object) error { c.deliver(store, item, true); return nil })
		}
		if err != nil {
			return fmt.Errorf("listing %s: %w", kind.resource, err)
		}
	}
	c.synced.Store(true)
	return c.readInventory(ctx, store)
}

func (c *Cluster) announce(store *state.Store) {
	if snapshot, err := store.Snapshot(); err == nil {
		c.log.Info("read the cluster", "admissionActive", snapshot.AdmissionActive())
	}
}

// HandlerOf hands every event to one function.
func HandlerOf(pass func(event any, exists bool)) toolscache.ResourceEventHandler {
	return toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { pass(object, true) },
		UpdateFunc: func(_, object any) { pass(object, true) },
		DeleteFunc: func(object any) { pass(object, false) },
	}
}

func withoutTombstone(event any) any {
	if tombstone, ok := event.(toolscache.DeletedFinalStateUnknown); ok {
		return tombstone.Obj
	}
	return event
}

func (c *Cluster) deliver(store *state.Store, event any, exists bool) {
	switch object := withoutTombstone(event).(type) {
	case *admissionregistrationv1.ValidatingWebhookConfiguration:
		err := install.CheckWebhooks(object)
		if !exists {
			err = install.CheckWebhooks(nil)
		}
		if store.SetAdmission(err == nil || c.AssumeAdmission); err != nil && !c.AssumeAdmission {
			c.log.Error("admission is not active, so tenants cannot write namespaces or policy", "cause", err)
		}
	case client.Object:
		if exists {
			store.Put(object)
		} else {
			store.Remove(object)
		}
	}
}

// Close ends the watches that look-ups started, and frees their cache.
func (c *Cluster) Close() {
	c.end()
	c.lookups.Close()
}
