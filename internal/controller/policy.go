package controller

import (
	"context"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/rego"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// allOf returns a function that lists the cluster's objects of a kind, as "namespace/name".
func (c *Controller) allOf(kind string) func(*tenancy.Snapshot) []string {
	return func(*tenancy.Snapshot) (names []string) {
		for _, key := range c.Store.InCluster(kind) {
			names = append(names, key.Namespace+"/"+key.Name)
		}
		return names
	}
}

func affectedOf(kind string) func(state.Change) []string {
	return func(change state.Change) []string {
		if change.Key.Kind != kind || sameGeneration(change) {
			return nil
		}
		return []string{change.Key.Namespace + "/" + change.Key.Name}
	}
}

func objectKey(queued string) client.ObjectKey {
	namespace, name, _ := strings.Cut(queued, "/")
	return client.ObjectKey{Namespace: namespace, Name: name}
}

// policyCondition returns the Ready condition of an AccessPolicy, RegoPolicy or RoleTemplate, from the checks that
// these kinds share.
func (c *Controller) policyCondition(
	snapshot *tenancy.Snapshot, policy client.Object, errs field.ErrorList,
) (_ metav1.Condition, requeueAfter time.Duration) {
	namespace := policy.GetNamespace()
	isAtHome := namespace == v1alpha1.SystemHome || isValidHome(snapshot, namespace)
	// A RegoPolicy can only deny, so it stays in effect while its home is broken.
	if _, isRego := policy.(*v1alpha1.RegoPolicy); isRego {
		isAtHome = snapshot.Tenant(tenancy.Author(namespace)) != nil
	}
	switch unreadable := snapshot.FaultOf(tenancy.Object{Kind: state.KeyOf(policy).Kind}); {
	case len(errs) > 0:
		return faultCondition(errs.ToAggregate()), 0
	case c.Store.InFiles(policy):
		return faultCondition(state.ErrDefinedTwice), 0
	case unreadable != nil:
		return notReady("KindUnreadable", "tenantgate cannot read objects of this kind: "+unreadable.Error()), 0
	case !isAtHome:
		return notReady("NotInAHome",
			"this namespace is not a tenant's home: see the Tenant's Ready condition"), checkInterval
	}
	return ready, 0
}

// reconcilePolicy writes an AccessPolicy's status. Reviews check the expiry themselves, and do not rely on it.
func (c *Controller) reconcilePolicy(
	ctx context.Context, snapshot *tenancy.Snapshot, key string,
) (time.Duration, error) {
	var policy v1alpha1.AccessPolicy
	if err := c.Cache.Get(ctx, objectKey(key), &policy); err != nil {
		return 0, client.IgnoreNotFound(err)
	}
	condition, requeueAfter := c.policyCondition(snapshot, &policy, policy.Validate())
	switch expiry, _ := policy.Spec.Expiry(); {
	case condition != ready || expiry == nil:
	case time.Now().Before(*expiry):
		requeueAfter = time.Until(*expiry) + time.Millisecond
	default:
		condition = notReady("Expired", "spec.expires has passed")
	}
	return requeueAfter, c.setReady(
		ctx,
		&policy,
		&policy.Status.ObservedGeneration,
		&policy.Status.Conditions,
		condition,
	)
}

// reconcileRego compiles a RegoPolicy, and writes the result to its status.
func (c *Controller) reconcileRego(ctx context.Context, snapshot *tenancy.Snapshot, key string) (time.Duration, error) {
	var policy v1alpha1.RegoPolicy
	if err := c.Cache.Get(ctx, objectKey(key), &policy); err != nil {
		return 0, client.IgnoreNotFound(err)
	}
	condition, requeueAfter := c.policyCondition(snapshot, &policy, policy.Validate())
	var parts []string
	if condition == ready {
		report := rego.Check(ctx, c.Sandbox, &policy, c.Inventory)
		if report.Fault != nil {
			// Try again later: the cause may be a busy sandbox.
			condition, requeueAfter = notReady("DoesNotCompile", report.Fault.Error()), checkInterval
		} else if fault := inventoryFault(snapshot, &policy); fault != nil {
			condition = notReady("InventoryUnreadable", "the policy fails whenever it reads "+fault.String())
		}
		if parts = append(report.Notes(), c.Store.IgnoredParts(&policy)...); len(parts) > 0 {
			requeueAfter = checkInterval // a change to the webhook configuration can put these parts into effect
		}
	}
	return requeueAfter, c.patchStatus(ctx, &policy, func() bool {
		changed := putReady(&policy, &policy.Status.ObservedGeneration, &policy.Status.Conditions, condition)
		return putEffectiveCondition(&policy, &policy.Status.Conditions, parts) || changed
	})
}

// inventoryFault returns the fault of an unreadable inventory kind if the policy may read data.inventory, or nil.
func inventoryFault(snapshot *tenancy.Snapshot, policy *v1alpha1.RegoPolicy) *tenancy.Fault {
	if !slices.ContainsFunc(policy.Spec.Modules, func(module string) bool {
		return strings.Contains(module, "inventory")
	}) {
		return nil
	}
	for _, fault := range snapshot.Faults() {
		if fault.Name == "" && strings.HasPrefix(fault.Kind, state.InventoryKind) {
			return &fault
		}
	}
	return nil
}
