package controller

import (
	"context"
	"strings"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// Providers are few, and one's fault can be another's, so they share a key.
var allProviders = state.Key{Kind: state.ProviderKind}

func tenantKey(name string) state.Key { return state.Key{Kind: state.TenantKind, Name: name} }

// feed queues everything once, and from then on what each change touches.
func (c *Controller) feed(ctx context.Context, q queue) error {
	c.Store.Watch(ctx, func(change state.Change) {
		for _, key := range append(touched(change.Key, change.Before), touched(change.Key, change.After)...) {
			q.Add(key)
		}
	})
	snapshot, err := c.Store.Snapshot()
	if err != nil {
		return err
	}
	q.Add(allProviders)
	for tenant := range snapshot.Tenants() {
		q.Add(tenantKey(tenant.Name))
	}
	return nil
}

func touched(changed state.Key, snapshot *tenancy.Snapshot) (keys []state.Key) {
	switch changed.Kind {
	case state.ProviderKind, state.SecretKind:
		keys = append(keys, allProviders)
	case state.NamespaceKind:
		if tenant := snapshot.PlaceOf(changed.Name).Tenant; tenant != nil && !tenant.IsSystem() {
			keys = append(keys, tenantKey(tenant.Name))
		}
		if name, isHome := strings.CutPrefix(changed.Name, v1alpha1.HomePrefix); isHome {
			keys = append(keys, tenantKey(name))
		}
	case state.TenantKind:
		keys = append(keys, changed)
		if tenant := snapshot.Tenant(changed.Name); tenant != nil {
			for _, identity := range tenant.Spec.Identities {
				for rival := range snapshot.Claimants(identity) {
					keys = append(keys, tenantKey(rival.Name))
				}
			}
		}
	}
	return keys
}
