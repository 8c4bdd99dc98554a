// Package controller reconciles the cluster with its Tenants and policies. It creates homes, sets Pod Security labels,
// maintains copies and finalizers, writes status, and provisions tenants from Keystone. Only the leader runs it.
package controller

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/internal/controller/copies"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/rego"
)

// Controller holds the dependencies and settings that all terms of leadership share. Running it does not modify it.
//
// Its events come from the store, not from informers. A reconcile therefore never reads a snapshot that is older than
// its event, and also sees the Tenants that are defined in policy files.
type Controller struct {
	// Client calls the API server. Cache reads from the informers.
	Client client.Client
	Cache  client.Reader
	Store  *state.Store
	// Cluster reads and writes the copies. Kinds lists the kinds that can be copied.
	Cluster copies.Cluster
	Kinds   []schema.GroupVersionKind
	// JudgeCopy and ReserveCopy stand in for admission, for a copy that a tenant has asked for.
	JudgeCopy   copies.Judge
	ReserveCopy copies.Reserve
	Sandbox     rego.Sandbox
	// Inventory lists the kinds in Rego's data.inventory.
	Inventory []schema.GroupVersionKind
	// IgnoredInFiles returns the parts of the policy files that have no effect.
	IgnoredInFiles func() []string
	// AuditOnly turns off the writes that would change which requests succeed: Pod Security labels, copies and
	// FlowSchemas.
	AuditOnly bool
	// CanSignLogins reports whether there is a key to sign login tokens with.
	CanSignLogins func() bool
	// PriorityLevel names a PriorityLevelConfiguration. If it is set, each tenant gets a FlowSchema at that level.
	PriorityLevel string
	// Settle updates the quota ledgers. It runs during each term, and must return when its context ends.
	Settle func(context.Context) error
}

// Run is one term of leadership. It waits until the store is loaded, and reconciles until ctx ends or Settle fails.
// It returns after all workers have stopped. Each call starts with empty queues and remembers no earlier writes.
func (c *Controller) Run(ctx context.Context) error {
	err := wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(context.Context) (bool, error) {
		_, err := c.Store.Snapshot()
		return err == nil, nil
	})
	if err != nil {
		return err
	}
	return (&term{Controller: c}).run(ctx)
}
