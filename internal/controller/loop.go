package controller

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// batchDelay postpones an expensive reconcile, so that a burst of changes causes only one.
const batchDelay = time.Second

type queue = workqueue.TypedRateLimitingInterface[string]

// A loop reconciles objects of one kind, by name. Each loop has its own queue and workers, so that a slow identity
// provider does not delay Tenants.
type loop struct {
	name    string
	workers int
	// namespaced is set if each name starts with a namespace. The queue then serves the tenants in turn.
	namespaced bool
	// all returns every name to reconcile.
	all func(*tenancy.Snapshot) []string
	// affected returns the names to reconcile after a change. It runs under the store's lock.
	affected func(state.Change) []string
	// reconcile returns the delay after which to requeue the name, or 0 to wait for the next change.
	reconcile func(context.Context, *tenancy.Snapshot, string) (time.Duration, error)
}

// runLoop returns after ctx has ended and the loop's workers have stopped.
func (t *term) runLoop(ctx context.Context, l loop) error {
	if l.name == copiesLoop {
		t.keeper.AwaitCopies(ctx)
	}
	runner, err := controller.NewTypedUnmanaged(l.name, controller.TypedOptions[string]{
		NewQueue: func(_ string, limiter workqueue.TypedRateLimiter[string]) queue {
			return t.newQueue(l, limiter)
		},
		Logger:                  log.Log,
		MaxConcurrentReconciles: l.workers,
		ReconciliationTimeout:   5 * time.Minute,
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[string](50*time.Millisecond,
			30*time.Second),
		SkipNameValidation: new(true), // every term uses the same names
		Reconciler:         t.reconciler(l),
	})
	if err == nil {
		err = runner.Watch(source.TypedFunc[string](func(_ context.Context, q queue) error {
			t.feedQueue(ctx, l, q)
			return nil
		}))
	}
	if err != nil {
		return fmt.Errorf("creating the %s controller: %w", l.name, err)
	}
	return runner.Start(ctx)
}

func (c *Controller) reconciler(l loop) reconcile.TypedFunc[string] {
	return func(ctx context.Context, name string) (reconcile.Result, error) {
		// A queue that is shut down still hands out its remaining names. Skip them, so that the term ends quickly.
		select {
		case <-ctx.Done():
			return reconcile.Result{}, nil
		default:
		}
		snapshot, err := c.Store.Snapshot()
		if err != nil {
			return reconcile.Result{}, err
		}
		requeueAfter, err := l.reconcile(ctx, snapshot, name)
		if apierrors.IsConflict(err) {
			return reconcile.Result{RequeueAfter: time.Second}, nil // a stale cache is not worth a log line
		}
		return reconcile.Result{RequeueAfter: requeueAfter}, err
	}
}

func (c *Controller) newQueue(l loop, limiter workqueue.TypedRateLimiter[string]) queue {
	order := workqueue.DefaultQueue[string]()
	if l.namespaced {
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

// feedQueue queues every name once. From then until ctx ends, it queues the names that each change affects.
func (t *term) feedQueue(ctx context.Context, l loop, q queue) {
	t.queues.Store(l.name, q)
	queueAll := func() {
		for _, name := range l.all(t.Store.Latest()) {
			q.Add(name)
		}
	}
	reconcilesPolicies := l.namespaced && l.name != copiesLoop
	t.Store.Watch(ctx, func(change state.Change) {
		wholeKindChanged := change.Key.Name == ""
		if wholeKindChanged || reconcilesPolicies && losesHome(change) {
			go queueAll() // l.all may take the store's lock, which is held here
			return
		}
		var delay time.Duration
		if change.Key.Kind == state.BindingKind {
			delay = batchDelay
		}
		for _, name := range l.affected(change) {
			q.AddAfter(name, delay)
		}
	})
	if l.name == copiesLoop {
		t.keeper.OnChange(q.Add)
	}
	queueAll()
}
