package controller

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tenantgate/tenantgate/internal/controller/copies"
	"github.com/tenantgate/tenantgate/internal/state"
)

// term holds the state of one term of leadership. The next term must not reuse it, because another leader may have
// changed the cluster in between.
type term struct {
	*Controller

	keeper      *copies.Keeper
	selfService selfService
	// queues maps the name of each started loop to its queue.
	queues sync.Map
	// flowSchemas maps a tenant's name to the JSON of the FlowSchema that this term last wrote for it.
	flowSchemas sync.Map
	// faultsWritten is the data that this term last wrote to the faults ConfigMap. It is nil before the first write.
	faultsWritten map[string]string
}

// The names of the loops that other code refers to.
const (
	tenantsLoop   = "tenants"
	copiesLoop    = "copies"
	templatesLoop = "templates"
)

func (t *term) loops() []loop {
	return []loop{
		{
			name: copiesLoop, workers: 4, namespaced: true,
			all: allTenantNamespaces, affected: affectedNamespaces, reconcile: t.reconcileCopies,
		},
		{
			name: templatesLoop, workers: 2, namespaced: true,
			all: t.allOf(state.TemplateKind), affected: affectedOf(state.TemplateKind), reconcile: t.reconcileTemplate,
		},
		{
			name: tenantsLoop, workers: 4,
			all: allTenants, affected: affectedTenants, reconcile: t.reconcileTenant,
		},
		{
			name: "classes", workers: 1,
			all: t.allClasses, affected: affectedClasses, reconcile: t.reconcileClass,
		},
		{
			name: "policies", workers: 1, namespaced: true,
			all: t.allOf(state.PolicyKind), affected: affectedOf(state.PolicyKind), reconcile: t.reconcilePolicy,
		},
		{
			name: "rego", workers: 2, namespaced: true,
			all: t.allOf(state.RegoKind), affected: affectedOf(state.RegoKind), reconcile: t.reconcileRego,
		},
		{
			name: "providers", workers: 8,
			all: t.allProviders, affected: affectedProviders, reconcile: t.reconcileProvider,
		},
		{
			name: "provisioning", workers: 1, // with more, two Keystone providers could pick the same name
			all: t.allProviders, affected: affectedProviders, reconcile: t.reconcileProvisioning,
		},
		{
			name: "faults", workers: 1,
			all: allFaults, affected: affectedFaults, reconcile: t.reconcileFaults,
		},
	}
}

// run returns after Settle and all loops have stopped. If one of them fails, it stops the others.
func (t *term) run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	t.keeper = copies.Start(ctx, t.Cluster, t.Kinds)
	t.keeper.SystemSecret, t.keeper.Judge, t.keeper.Reserve = t.Store.SystemSecret, t.JudgeCopy, t.ReserveCopy
	group.Go(func() error { return t.Settle(ctx) })
	for _, l := range t.loops() {
		group.Go(func() error { return t.runLoop(ctx, l) })
	}
	return group.Wait()
}

// enqueue adds a name to the queue of a loop. It does nothing if that loop has not started, because a loop queues
// every name when it starts.
func (t *term) enqueue(loop, name string, delay time.Duration) {
	stored, _ := t.queues.Load(loop)
	if q, ok := stored.(queue); ok {
		q.AddAfter(name, delay)
	}
}
