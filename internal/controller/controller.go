// Package controller keeps the cluster as the Tenants say: homes, Pod Security
// labels, copies, finalizers, status and provisioning. It runs on the leader
// alone, beside the settling of quota.
package controller

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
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

	"github.com/tenantgate/tenantgate/internal/copies"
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
	touchTenant atomic.Pointer[func(string)]
	flowSchemas sync.Map // tenant name -> what was last written
}

const (
	tenantsLoop = "tenants"
	copiesLoop  = "copies"
)

// A loop reconciles objects of one kind, by name. Each has its own queue, so
// that a slow upstream holds up no Tenant.
type loop struct {
	name    string
	all     func(*tenancy.Snapshot) []string
	touched func(state.Change) []string
	// reconcile returns when to run again unasked; 0 is never.
	reconcile func(context.Context, *tenancy.Snapshot, string) (time.Duration, error)
	workers   int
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
	group.Go(func() error { return c.Settle(ctx) })
	if c.keeper, err = copies.Start(ctx, c.Cluster, c.Kinds); err != nil {
		return errors.Join(err, group.Wait())
	}
	for _, l := range []loop{
		{copiesLoop, allTenantNamespaces, touchedNamespaces, c.reconcileCopies, 4},
		{"templates", c.allOf(state.TemplateKind), touched(state.TemplateKind), c.reconcileTemplate, 2},
		{tenantsLoop, c.allTenants, touchedTenants, c.reconcileTenant, 4},
		{"policies", c.allOf(state.PolicyKind), touched(state.PolicyKind), c.reconcilePolicy, 1},
		{"rego", c.allOf(state.RegoKind), touched(state.RegoKind), c.reconcileRego, 2},
		{"providers", c.allProviders, touchedProviders, c.reconcileProvider, 8},
		// One at a time, so that two Keystones do not pick one name.
		{"provisioning", c.allProviders, touchedProviders, c.reconcileProvisioning, 1},
	} {
		group.Go(func() error { return c.run(ctx, l) })
	}
	return group.Wait()
}

func (c *Controller) run(ctx context.Context, l loop) error {
	runner, err := controller.NewTypedUnmanaged(l.name, controller.TypedOptions[string]{
		Logger:                  log.Log,
		MaxConcurrentReconciles: l.workers,
		ReconciliationTimeout:   5 * time.Minute,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[string](50*time.Millisecond, 30*time.Second),
		SkipNameValidation:      new(true), // one name for every term
		Reconciler: reconcile.TypedFunc[string](func(ctx context.Context, name string) (result reconcile.Result, err error) {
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
		err = runner.Watch(source.TypedFunc[string](func(_ context.Context, queue workqueue.TypedRateLimitingInterface[string]) error {
			return c.feed(ctx, l, queue.Add)
		}))
	}
	if err != nil {
		return fmt.Errorf("creating the %s controller: %w", l.name, err)
	}
	return runner.Start(ctx)
}

// feed queues everything once, and from then on what each change touches.
func (c *Controller) feed(ctx context.Context, l loop, enqueue func(string)) error {
	if l.name == tenantsLoop {
		c.touchTenant.Store(&enqueue)
	}
	c.Store.Watch(ctx, func(change state.Change) {
		for _, name := range l.touched(change) {
			enqueue(name)
		}
	})
	if l.name == copiesLoop {
		c.keeper.Follow(enqueue)
	}
	snapshot, err := c.Store.Snapshot()
	if err != nil {
		return err
	}
	for _, name := range l.all(snapshot) {
		enqueue(name)
	}
	return nil
}
