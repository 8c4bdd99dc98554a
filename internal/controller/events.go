package controller

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/providers/builtin"
)

func (c *Controller) allTenants(snapshot *tenancy.Snapshot) (names []string) {
	for tenant := range snapshot.Tenants() {
		names = append(names, tenant.Name)
	}
	return names
}

func (c *Controller) allProviders(*tenancy.Snapshot) []string { return c.Store.ProviderNames() }

func touchedTenants(change state.Change) (names []string) {
	if role := change.Key.Name; change.Key.Kind == "ClusterRole" && (change.Before.Role("", role) == nil) != (change.After.Role("", role) == nil) {
		for tenant := range change.After.Tenants() {
			if tenant.Spec.Ceiling == role {
				names = append(names, tenant.Name)
			}
		}
	}
	for _, snapshot := range []*tenancy.Snapshot{change.Before, change.After} {
		switch name := change.Key.Name; change.Key.Kind {
		case state.NamespaceKind:
			if tenant := snapshot.PlaceOf(name).Tenant; tenant != nil && !tenant.IsSystem() {
				names = append(names, tenant.Name)
			}
			if tenant, isHome := strings.CutPrefix(name, v1alpha1.HomePrefix); isHome {
				names = append(names, tenant)
			}
		case state.BindingKind:
			if place := snapshot.PlaceOf(change.Key.Namespace); place.IsTenants() {
				names = append(names, place.Tenant.Name)
			}
		case state.TenantKind:
			names = append(append(names, name), rivalsOf(snapshot, name)...)
			if !sameGeneration(change) {
				for spawned := range snapshot.SpawnedBy(name) {
					names = append(names, spawned.Name)
				}
			}
		}
	}
	return names
}

// rivalsOf returns the tenants that want the same identity, or the same user's limit.
func rivalsOf(snapshot *tenancy.Snapshot, name string) (names []string) {
	if tenant := snapshot.Tenant(name); tenant != nil {
		for rival := range snapshot.CreatedBy(*cmp.Or(tenant.Spec.Creator, &v1alpha1.Creator{})) {
			names = append(names, rival.Name)
		}
		for _, identity := range tenant.Spec.Identities {
			for rival := range snapshot.Claimants(identity) {
				names = append(names, rival.Name)
			}
		}
	}
	return names
}

// touchedProviders ignores a change of status: each reconcile calls an upstream.
func touchedProviders(change state.Change) (names []string) {
	name := change.Key.Name
	switch before, after := change.Before.Provider(name), change.After.Provider(name); {
	case change.Key.Kind == state.SecretKind:
		for provider := range change.After.Providers() {
			for _, input := range provider.Spec.Inputs() {
				if input.Secret != nil && input.Secret.Name == name {
					names = append(names, provider.Name)
				}
			}
		}
	case change.Key.Kind != state.ProviderKind:
	case before == nil || after == nil || before.Generation != after.Generation || change.InCluster == nil || before.UID != after.UID:
		names = append(names, name)
		for other := range change.After.Providers() {
			if clashes(other, before) || clashes(other, after) {
				names = append(names, other.Name)
			}
		}
	}
	return names
}

func clashes(a, b *v1alpha1.IdentityProvider) bool {
	return b != nil && builtin.Clash(a, slices.Values([]*v1alpha1.IdentityProvider{b})) != nil
}
