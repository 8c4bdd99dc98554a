// Package cluster reads policy from the API server, and decides when what it
// has read is too old to trust.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/internal/kube"
	"github.com/tenantgate/tenantgate/internal/state"
)

// DefaultMaxStaleness is how long a snapshot outlives its connection to the API server.
const DefaultMaxStaleness = 5 * time.Minute

// Cluster is a connection to one API server. It implements state.Cluster.
type Cluster struct {
	// Client talks to the API server itself; Cache reads what the informers have.
	Client client.WithWatch
	Cache  client.Reader
	// AssumeAdmission is for audit mode, whose webhooks fail open on purpose.
	AssumeAdmission bool
	// Inventory has the kinds of data.inventory, and Publishable those that may be published. Set them before Run.
	Inventory, Publishable []schema.GroupVersionKind

	*lookups
	resolver  *kube.Resolver
	discovery *discovery.DiscoveryClient

	lifetime      context.Context
	end           context.CancelFunc
	watching      sync.Mutex
	systemObjects map[schema.GroupVersionKind]*systemObjects

	informers ctrlcache.Cache
	contact   *contact
	// health has that of each watched kind, by resource.
	health   map[string]*health
	webhooks webhookState
	synced   atomic.Bool
	log      *slog.Logger
}

// New does no I/O, so that tenantgate can start before the API server. Close it after use.
func New(config *rest.Config, maxStaleness time.Duration, log *slog.Logger) (_ *Cluster, err error) {
	config = rest.CopyConfig(config)
	// A limiter shared by all would let one tenant's look-ups delay another's.
	config.QPS = -1
	c := &Cluster{contact: newContact(maxStaleness), health: map[string]*health{}, log: log}
	if c.Client, err = kube.NewClient(config); err != nil {
		return nil, fmt.Errorf("creating the cluster client: %w", err)
	}

	config.WarningHandler = rest.NoWarnings{} // of old kinds that we list because they exist
	custom, customErr := dynamic.NewForConfig(config)
	c.discovery, err = discovery.NewDiscoveryClientForConfig(config)
	if err = errors.Join(err, customErr); err != nil {
		return nil, fmt.Errorf("creating the cluster client: %w", err)
	}

	c.resolver = kube.NewResolver(c.discovery)

	options := ctrlcache.Options{
		Scheme: c.Client.Scheme(), Mapper: c.Client.RESTMapper(), ByObject: map[client.Object]ctrlcache.ByObject{},
		DefaultTransform: ctrlcache.TransformStripManagedFields(), ReaderFailOnMissingInformer: true,
		SyncPeriod:  new(time.Duration(0)),
		NewInformer: c.newInformer,
	}
	for _, kind := range watched {
		options.ByObject[kind.New()], c.health[kind.Resource] = cacheOptions(kind),
			c.contact.add(kind.Resource, sampleOf(kind))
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

// Run feeds the store until ctx ends. It waits out any absence of the API server or the CRDs.
func (c *Cluster) Run(ctx context.Context, store *state.Store) error {
	c.watchInventory(ctx, store)
	c.watchPublished(ctx, store)
	for _, kind := range watched {
		informer, err := c.informers.GetInformer(ctx, kind.New(), ctrlcache.BlockUntilSynced(false))
		if err != nil {
			return fmt.Errorf("watching %s: %w", kind.Resource, err)
		}
		registration, err := informer.AddEventHandler(HandlerOf(func(object any, exists bool) {
			c.deliver(store, object, exists)
		}))
		if err != nil {
			return fmt.Errorf("watching %s: %w", kind.Resource, err)
		}
		h := c.health[kind.Resource]
		h.update(func() { h.synced = registration.HasSynced })
	}
	go c.supervise(ctx, store)
	return c.informers.Start(ctx)
}

// newInformer has no index by namespace: nothing lists by one, and it would have a set for each.
func (c *Cluster) newInformer(
	source toolscache.ListerWatcher, object runtime.Object, resync time.Duration, _ toolscache.Indexers,
) toolscache.SharedIndexInformer {
	kind := watched[slices.IndexFunc(watched, func(k kinds.Kind) bool {
		return reflect.TypeOf(k.New()) == reflect.TypeOf(object)
	})]
	followed := c.health[kind.Resource].follow(toolscache.ToListerWatcherWithContext(source),
		func(ctx context.Context, err error) bool {
			return apierrors.IsNotFound(err) && kind.Is(kinds.Optional) && c.lacksCRD(ctx, kind)
		})
	return toolscache.NewSharedIndexInformer(followed, object, resync, nil)
}

// lacksCRD confirms a 404. A CRD that exists and is not served may have objects, and they may restrict.
func (c *Cluster) lacksCRD(ctx context.Context, kind kinds.Kind) bool {
	var crds apiextensionsv1.CustomResourceDefinitionList
	err := c.Client.List(ctx, &crds, client.MatchingFields{"metadata.name": kind.GroupResource().String()})
	return err == nil && len(crds.Items) == 0
}

// ReadOnce fills the store in place of Run, for a command that then exits.
func (c *Cluster) ReadOnce(ctx context.Context, store *state.Store, withSecrets bool) error {
	for _, kind := range watched {
		name := kind.Kind
		if name == state.SecretKind && !withSecrets {
			continue
		}
		options := &client.ListOptions{FieldSelector: cacheOptions(kind).Field}
		if name == state.SecretKind {
			options.Namespace = v1alpha1.SystemHome
		}
		empty, err := c.Client.Scheme().New(kind.GroupVersion().WithKind(name + "List"))
		list, _ := empty.(client.ObjectList)
		if err == nil {
			err = client.IgnoreNotFound(c.Client.List(ctx, list, options)) // before we are installed
		}
		if err == nil {
			err = meta.EachListItem(list, func(item runtime.Object) error { c.deliver(store, item, true); return nil })
		}
		if err = c.carryOn(store, sampleOf(kind), err); err != nil {
			return fmt.Errorf("listing %s: %w", kind.Resource, err)
		}
	}
	c.synced.Store(true)
	return c.readInventory(ctx, store)
}

// carryOn lets a command go on without a kind that a replica would go on without. A lack of rights is the caller's own.
func (c *Cluster) carryOn(store *state.Store, sample metav1.Object, err error) error {
	if err == nil || sample == nil || apierrors.IsForbidden(err) {
		return err
	}
	c.log.Error("a kind cannot be read, so what depends on it is refused", "kind", state.KeyOf(sample).Kind, "cause",
		err)
	store.SetUnreadable(sample, fmt.Errorf("it cannot be listed: %w", err))
	return nil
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
		if !exists {
			object = nil
		}
		c.setWebhooks(store, func(w *webhookState) { w.stored = object })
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
