// Package controller keeps the cluster as the Tenants say: homes, Pod Security
// labels, copies, finalizers, status and provisioning. It runs on the leader
// alone, beside the settling of quota.
package controller

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/internal/controller/copies"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/rego"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// Controller takes its events from the store and not from informers, so that
// it never reads a snapshot older than its event, and sees the files' Tenants too.
type Controller struct {
	Client client.Client
	Cache  client.Reader
	Store  *state.Store
	// Cluster and Kinds are for the copies.
	Cluster copies.Cluster
	Kinds   []schema.GroupVersionKind
	Sandbox rego.Sandbox
	// Inventory has the kinds of data.inventory.
	Inventory []schema.GroupVersionKind
	// IgnoredInFiles returns the parts of the policy files that have no effect.
	IgnoredInFiles func() []string
	// AuditOnly leaves out what would allow or refuse something: Pod Security, copies and FlowSchemas.
	AuditOnly bool
	// CanSignLogins reports whether there is a login key.
	CanSignLogins func() bool
	// PriorityLevel, if set, is where each tenant gets a FlowSchema.
	PriorityLevel string
	// Settle keeps the quota ledgers, for as long as Run runs.
	Settle func(context.Context) error

	keeper      *copies.Keeper
	selfService selfService
	// queues has that of each running loop, by name.
	queues        sync.Map
	flowSchemas   sync.Map // tenant name -> what was last written
	faultsWritten map[string]string
}

const (
	tenantsLoop   = "tenants"
	copiesLoop    = "copies"
	templatesLoop = "templates"

	// gather lets a burst of changes cost one reconcile, where the work is larger than the change.
	gather = time.Second
)

type queue = workqueue.TypedRateLimitingInterface[string]

// A loop reconciles objects of one kind, by name. Each has its own queue, so
// that a slow upstream holds up no Tenant.
type loop struct {
	name    string
	all     func(*tenancy.Snapshot) []string
	touched func(state.Change) []string
	// reconcile returns when to run again unasked; 0 is never.
	reconcile func(context.Context, *tenancy.Snapshot, string) (time.Duration, error)
	workers   int
	// inNamespaces marks names that start with a namespace, whose tenants then take turns.
	inNamespaces bool
}

// Run reconciles until ctx ends. It may be called again afterwards.
func (c *Controller) Run(ctx context.Context) error {
	err := wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(context.Context) (bool, error) {
		_, err := c.Store.Snapshot()
		return err == nil, nil
	})
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	c.flowSchemas.Clear()
	c.queues.Clear()
	c.keeper, c.faultsWritten = copies.Start(ctx, c.Cluster, c.Kinds), nil
	group.Go(func() error { return c.Settle(ctx) })
	for _, l := range []loop{
		{copiesLoop, allTenantNamespaces, touchedNamespaces, c.reconcileCopies, 4, true},
		{templatesLoop, c.allOf(state.TemplateKind), touched(state.TemplateKind), c.reconcileTemplate, 2, true},
		{tenantsLoop, c.allTenants, touchedTenants, c.reconcileTenant, 4, false},
		{"policies", c.allOf(state.PolicyKind), touched(state.PolicyKind), c.reconcilePolicy, 1, true},
		{"rego", c.allOf(state.RegoKind), touched(state.RegoKind), c.reconcileRego, 2, true},
		{"providers", c.allProviders, touchedProviders, c.reconcileProvider, 8, false},
		// One at a time, so that two Keystones do not pick one name.
		{"provisioning", c.allProviders, touchedProviders, c.reconcileProvisioning, 1, false},
		{"faults", allFaults, touchedFaults, c.reconcileFaults, 1, false},
	} {
		group.Go(func() error { return c.run(ctx, l) })
	}
	return group.Wait()
}

func (c *Controller) run(ctx context.Context, l loop) error {
	if l.name == copiesLoop {
		c.keeper.AwaitCopies(ctx)
	}
	runner, err := controller.NewTypedUnmanaged(l.name, controller.TypedOptions[string]{
		NewQueue: func(_ string, limiter workqueue.TypedRateLimiter[string]) queue {
			return c.newQueue(l, limiter)
		},
		Logger:                  log.Log,
		MaxConcurrentReconciles: l.workers,
		ReconciliationTimeout:   5 * time.Minute,
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[string](50*time.Millisecond,
			30*time.Second),
		SkipNameValidation: new(true), // one name for every term
		Reconciler: reconcile.TypedFunc[string](
			func(ctx context.Context, name string) (result reconcile.Result, err error) {
				snapshot, err := c.Store.Snapshot()
				if err == nil {
					result.RequeueAfter, err = l.reconcile(ctx, snapshot, name)
				}
				if apierrors.IsConflict(err) {
					return reconcile.Result{RequeueAfter: time.Second}, nil // routine: the informer lagged
				}
				return result, err
			}),
	})
	if err == nil {
		err = runner.Watch(source.TypedFunc[string](func(_ context.Context, q queue) error {
			c.feed(ctx, l, q)
			return nil
		}))
	}
	if err != nil {
		return fmt.Errorf("creating the %s controller: %w", l.name, err)
	}
	return runner.Start(ctx)
}

func (c *Controller) newQueue(l loop, limiter workqueue.TypedRateLimiter[string]) queue {
	order := workqueue.DefaultQueue[string]()
	if l.inNamespaces {
		order = budget.NewFairQueue(func(name string) string {
			return c.Store.Latest().PlaceOf(objectKey(name).Namespace).Space()
		})
	}
	inner := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[string]{Queue: order})
	return workqueue.NewTypedRateLimitingQueueWithConfig(limiter, workqueue.TypedRateLimitingQueueConfig[string]{
		DelayingQueue: workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[string]{
			Queue: inner,
		}),
	})
}

// feed queues everything once, and from then on what each change touches.
func (c *Controller) feed(ctx context.Context, l loop, q queue) {
	c.queues.Store(l.name, q)
	queueAll := func() {
		for _, name := range l.all(c.Store.Latest()) {
			q.Add(name)
		}
	}
	c.Store.Watch(ctx, func(change state.Change) {
		if change.Key.Name == "" || l.inNamespaces && l.name != copiesLoop && losesHome(change) {
			go queueAll() // it may call the store, whose lock is held here
			return
		}
		var delay time.Duration
		if change.Key.Kind == state.BindingKind {
			delay = gather
		}
		for _, name := range l.touched(change) {
			q.AddAfter(name, delay)
		}
	})
	if l.name == copiesLoop {
		c.keeper.Follow(q.Add)
	}
	queueAll()
}

// touch queues a name in another loop. One that has not started will queue everything.
func (c *Controller) touch(loop, name string, delay time.Duration) {
	stored, _ := c.queues.Load(loop)
	if q, ok := stored.(queue); ok {
		q.AddAfter(name, delay)
	}
}
