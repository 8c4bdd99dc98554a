package controller

import (
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/providers"
)

// checkInterval is how often a condition is checked again if it can change without an event.
const checkInterval = 30 * time.Second

// reconcileProvider writes an IdentityProvider's Ready condition. It shows whether the leader can reach the upstream.
func (c *Controller) reconcileProvider(ctx context.Context, _ *tenancy.Snapshot, name string) (time.Duration, error) {
	var object v1alpha1.IdentityProvider
	if err := c.Cache.Get(ctx, client.ObjectKey{Name: name}, &object); err != nil {
		return 0, client.IgnoreNotFound(err) // a provider from a policy file has no status
	}
	condition := ready
	if fault := c.Store.ProviderFault(name); fault != nil {
		condition = faultCondition(fault)
	} else if _, ok := c.Store.Provider(name).Provider.(providers.Login); ok && !c.CanSignLogins() {
		condition = notReady("NoLoginKey",
			fmt.Sprintf("there is no key to sign login tokens: create the Secret %s, with the key %q, in %s",
				v1alpha1.LoginSecret, v1alpha1.LoginSecretKey, v1alpha1.SystemHome))
	} else if checker, ok := c.Store.Provider(name).Provider.(providers.Checker); ok {
		if err := checker.Check(ctx); err != nil {
			condition = notReady("UpstreamFailing", err.Error())
		}
	}
	return checkInterval, c.setReady(
		ctx,
		&object,
		&object.Status.ObservedGeneration,
		&object.Status.Conditions,
		condition,
	)
}
