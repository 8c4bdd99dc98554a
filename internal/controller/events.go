package controller

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/providers/builtin"
)

func allTenants(snapshot *tenancy.Snapshot) (names []string) {
	for tenant := range snapshot.Tenants() {
		names = append(names, tenant.Name)
	}
	return names
}

func (c *Controller) allProviders(*tenancy.Snapshot) []string { return c.Store.ProviderNames() }

func affectedTenants(change state.Change) (names []string) {
	names = change.ClassTenants()
	role := change.Key.Name
	if change.Key.Kind == state.ClusterRoleKind &&
		(change.Before.Role("", role) == nil) != (change.After.Role("", role) == nil) {
		for tenant := range change.After.CappedBy(role) {
			names = append(names, tenant.Name)
		}
	}
	if resource := schema.ParseGroupResource(change.Key.Name); change.Key.Kind == state.CRDKind &&
		change.Before.IsCustom(resource) != change.After.IsCustom(resource) {
		for tenant := range change.After.Tenants() {
			if _, counts := tenant.Spec.Quota[corev1.ResourceName("count/"+resource.String())]; counts {
				names = append(names, tenant.Name)
			}
		}
	}
	if _, owner := v1alpha1.Unqualify(change.Key.Name); change.Key.Kind == state.CRDKind && owner != "" {
		names = append(names, owner)
	}
	if tenant, isFence := strings.CutPrefix(role, v1alpha1.AllowedGroupPrefix); isFence &&
		change.Key.Kind == state.ClusterRoleKind && v1alpha1.ValidateTenantName(tenant) == nil {
		names = append(names, tenant)
	}
	for _, snapshot := range []*tenancy.Snapshot{change.Before, change.After} {
		switch name := change.Key.Name; change.Key.Kind {
		case state.NamespaceKind:
			// Use the label, because the snapshot does not assign a broken namespace to any tenant.
			if namespace := snapshot.Namespace(name); namespace != nil && namespace.Labels[v1alpha1.TenantKey] != "" {
				names = append(names, namespace.Labels[v1alpha1.TenantKey])
			}
			if tenant, isHome := strings.CutPrefix(name, v1alpha1.HomePrefix); isHome {
				names = append(names, tenant)
			}
		case state.BindingKind:
			if place := snapshot.PlaceOf(change.Key.Namespace); place.IsTenantNamespace() {
				names = append(names, place.Tenant.Name)
			}
		case state.TenantKind:
			names = append(append(names, name), competitorsOf(snapshot, name)...)
			if !sameGeneration(change) {
				for other := range snapshot.TenantsNaming(name) {
					names = append(names, other.Name)
				}
			}
		}
	}
	return names
}

func isValidHome(snapshot *tenancy.Snapshot, name string) bool {
	place := snapshot.PlaceOf(name)
	return place.IsTenantNamespace() && place.Namespace.IsHome()
}

// losesHome reports whether a namespace stopped being a valid home but still exists. This is rare. It changes the
// status of every policy in that namespace.
func losesHome(change state.Change) bool {
	home := change.Key.Name
	if change.Key.Kind == state.TenantKind {
		home = v1alpha1.Home(home)
	} else if change.Key.Kind != state.NamespaceKind {
		return false
	}
	return isValidHome(change.Before, home) && !isValidHome(change.After, home) && change.After.Namespace(home) != nil
}

// competitorsOf returns the tenants that list one of this tenant's identities, or that the same user created.
func competitorsOf(snapshot *tenancy.Snapshot, name string) (names []string) {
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

// affectedProviders ignores status changes, because each reconcile calls an upstream.
func affectedProviders(change state.Change) (names []string) {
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
	case before == nil || after == nil || before.Generation != after.Generation || change.InCluster == nil ||
		before.UID != after.UID:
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
