// Package cluster reads policy from the API server into the store. It decides when that data is too stale to use.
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

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/internal/install"
	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/internal/kube"
	"github.com/tenantgate/tenantgate/internal/state"
)

// Cluster is a connection to one API server. It implements state.Cluster.
type Cluster struct {
	// Client calls the API server. Cache reads from the informers, which have no Tenants, Namespaces or RoleBindings.
	Client client.WithWatch
	Cache  client.Reader
	// AssumeAdmission skips the check of the webhook configuration. Audit mode sets it, because its webhooks fail open
	// on purpose.
	AssumeAdmission bool
	// Install says what that configuration must have.
	Install install.Options
	// Inventory lists the kinds in data.inventory. Publishable lists the kinds that can be copied into tenant
	// namespaces. Set both before Run.
	Inventory, Publishable []schema.GroupVersionKind

	*lookups
	resolver  *kube.Resolver
	discovery *discovery.DiscoveryClient

	lifetime      context.Context
	end           context.CancelFunc
	watching      sync.Mutex
	systemObjects map[schema.GroupVersionKind]*systemObjects

	informers   ctrlcache.Cache
	watchHealth *watchHealth
	// healthByResource holds the health of each kind in watched.
	healthByResource map[string]*kindHealth
	webhooks         webhookState
	synced           atomic.Bool
	log              *slog.Logger
}

// New does no I/O, so that tenantgate can start before the API server. Close it after use.
func New(config *rest.Config, maxStaleness time.Duration, log *slog.Logger) (_ *Cluster, err error) {
	config = rest.CopyConfig(config)
	// Turn off client-go's rate limiter. All tenants would share it, so one tenant's look-ups could delay another's.
	config.QPS = -1
	c := &Cluster{watchHealth: newWatchHealth(maxStaleness), healthByResource: map[string]*kindHealth{}, log: log}
	if c.Client, err = kube.NewClient(config); err != nil {
		return nil, fmt.Errorf("creating the cluster client: %w", err)
	}

	config.WarningHandler = rest.NoWarnings{} // listing every kind includes the deprecated ones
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
		if !isNumerous(kind) {
			options.ByObject[kind.New()] = cacheOptions(kind)
		}
		c.healthByResource[kind.Resource] = c.watchHealth.add(kind.Resource, sampleOf(kind))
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

// Run updates the store until ctx ends. It keeps retrying while the API server or the CRDs are missing.
func (c *Cluster) Run(ctx context.Context, store *state.Store) error {
	c.watchInventory(ctx, store)
	c.watchPublished(ctx, store)
	c.watchHomeSources(ctx, store)
	for _, kind := range watched {
		if isNumerous(kind) {
			c.reflectInto(ctx, store, kind)
			continue
		}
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
		h := c.healthByResource[kind.Resource]
		h.update(func() { h.synced = registration.HasSynced })
	}
	go c.supervise(ctx, store)
	return c.informers.Start(ctx)
}

// newInformer leaves out the namespace index. Nothing uses it, and it would cost a set for each namespace.
func (c *Cluster) newInformer(
	source toolscache.ListerWatcher, object runtime.Object, resync time.Duration, _ toolscache.Indexers,
) toolscache.SharedIndexInformer {
	kind := watched[slices.IndexFunc(watched, func(k kinds.Kind) bool {
		return reflect.TypeOf(k.New()) == reflect.TypeOf(object)
	})]
	followed := c.healthByResource[kind.Resource].instrument(toolscache.ToListerWatcherWithContext(source),
		func(ctx context.Context, err error) bool {
			return apierrors.IsNotFound(err) && kind.Is(kinds.Optional) && c.lacksCRD(ctx, kind)
		})
	return toolscache.NewSharedIndexInformer(followed, object, resync, nil)
}

// lacksCRD confirms that a 404 means that the CRD does not exist. A CRD that exists but is not served may still have
// objects, and those may deny requests.
func (c *Cluster) lacksCRD(ctx context.Context, kind kinds.Kind) bool {
	var crds apiextensionsv1.CustomResourceDefinitionList
	err := c.Client.List(ctx, &crds, client.MatchingFields{"metadata.name": kind.GroupResource().String()})
	return err == nil && len(crds.Items) == 0
}

// Close ends the watches that look-ups started, and frees their cache.
func (c *Cluster) Close() {
	c.end()
	c.lookups.Close()
}
