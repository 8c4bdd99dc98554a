// Package controller keeps the cluster as the Tenants say: homes, Pod Security
// labels, finalizers and status conditions. It runs on the leader alone, and no
// review depends on it.
package controller

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/tenantgate/tenantgate/internal/state"
)

// Controller takes its events from the store and not from informers, so that
// it never reads a snapshot older than its event, and sees the files' Tenants too.
type Controller struct {
	Client client.Client
	Cache  client.Reader
	Store  *state.Store
}

type queue = workqueue.TypedRateLimitingInterface[state.Key]

// Run reconciles until ctx ends. It may be called again afterwards.
func (c *Controller) Run(ctx context.Context) error {
	err := wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(context.Context) (bool, error) {
		_, err := c.Store.Snapshot()
		return err == nil, nil
	})
	if err != nil {
		return err
	}
	loop, err := controller.NewTypedUnmanaged("tenantgate", controller.TypedOptions[state.Key]{
		Reconciler:              c,
		Logger:                  log.Log,
		MaxConcurrentReconciles: 4,
		ReconciliationTimeout:   time.Minute,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[state.Key](50*time.Millisecond, 30*time.Second),
		SkipNameValidation:      new(true), // one name for every term
	})
	if err == nil {
		err = loop.Watch(source.TypedFunc[state.Key](func(_ context.Context, q queue) error { return c.feed(ctx, q) }))
	}
	if err != nil {
		return fmt.Errorf("creating the controller: %w", err)
	}
	return loop.Start(ctx)
}

// Reconcile brings one Tenant, or all IdentityProviders, up to date.
func (c *Controller) Reconcile(ctx context.Context, key state.Key) (reconcile.Result, error) {
	snapshot, err := c.Store.Snapshot()
	if err != nil {
		return reconcile.Result{}, err
	}
	if key.Kind == state.ProviderKind {
		return reconcile.Result{}, c.reconcileProviders(ctx)
	}
	return reconcile.Result{}, c.reconcileTenant(ctx, snapshot, key.Name)
}
