package controller

import (
	"context"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// AccessPolicies are queued as "namespace/name".

func (c *Controller) allPolicies(*tenancy.Snapshot) (names []string) {
	for _, key := range c.Store.InCluster(state.PolicyKind) {
		names = append(names, key.Namespace+"/"+key.Name)
	}
	return names
}

func touchedPolicies(change state.Change) []string {
	if change.Key.Kind != state.PolicyKind {
		return nil
	}
	return []string{change.Key.Namespace + "/" + change.Key.Name}
}

// reconcilePolicy only reports. Reviews see an expiry by themselves.
func (c *Controller) reconcilePolicy(ctx context.Context, snapshot *tenancy.Snapshot, key string) (again time.Duration, err error) {
	home, name, _ := strings.Cut(key, "/")
	var policy v1alpha1.AccessPolicy
	if err := c.Cache.Get(ctx, client.ObjectKey{Namespace: home, Name: name}, &policy); err != nil {
		return 0, client.IgnoreNotFound(err)
	}
	condition, namespace := ready, snapshot.Namespace(home)
	expiry, _ := policy.Spec.Expiry()
	switch fault := policy.Validate().ToAggregate(); {
	case fault != nil:
		condition = faultCondition(fault)
	case c.Store.InFiles(&policy):
		condition = faultCondition(state.ErrDefinedTwice)
	case home != v1alpha1.SystemHome && (namespace == nil || !namespace.IsHome()):
		condition, again = notReady("NotInAHome", "its namespace is no tenant's home"), checkInterval
	case expiry == nil:
	case time.Now().Before(*expiry):
		again = time.Until(*expiry) + time.Millisecond
	default:
		condition = notReady("Expired", "spec.expires has passed")
	}
	return again, c.setCondition(ctx, &policy, &policy.Status.Conditions, v1alpha1.ConditionReady, condition)
}
