package gateway

import (
	"slices"
	"strings"

	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// workplaces returns the active tenants whose settings say what the caller can use, sorted. For a member of a team,
// that leaves out the tenant that it only signs in to.
func workplaces(snapshot *tenancy.Snapshot, caller *tenancy.Caller) []*tenancy.Tenant {
	tenants := slices.DeleteFunc(slices.Collect(snapshot.Memberships(caller)), func(t *tenancy.Tenant) bool {
		return t.Inactive() != nil
	})
	isTeam := func(t *tenancy.Tenant) bool { return t.Spec.MembersFrom == caller.Tenant.Name }
	if slices.ContainsFunc(tenants, isTeam) && !hasProjects(snapshot, caller.Tenant) {
		tenants = slices.DeleteFunc(tenants, func(t *tenancy.Tenant) bool { return t.Name == caller.Tenant.Name })
	}
	slices.SortFunc(tenants, func(a, b *tenancy.Tenant) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(tenants)
}

func hasProjects(snapshot *tenancy.Snapshot, tenant *tenancy.Tenant) bool {
	for namespace := range snapshot.NamespacesOf(tenant.Name) {
		if !namespace.IsHome() {
			return true
		}
	}
	return false
}
