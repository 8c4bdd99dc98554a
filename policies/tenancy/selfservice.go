package tenancy

import (
	"iter"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// CreatorTenant returns the tenant of the user who created a self-service tenant. The users and groups in a
// self-service tenant's bindings are that tenant's. For any other tenant it returns "".
func (t *Tenant) CreatorTenant() string {
	if t == nil || t.Spec.Creator == nil {
		return ""
	}
	return t.Spec.Creator.Tenant
}

// isNamedIn reports whether a subject without a tenant, in one of the tenant's objects, can mean this caller.
func (c *Caller) isNamedIn(tenant *Tenant) bool {
	return c.belongsTo(tenant) || c.Tenant != nil && !c.IsSystem() && tenant.CreatorTenant() == c.Tenant.Name
}

// SelfService returns how many Tenants each user may create.
func (s *Snapshot) SelfService() int { return s.options.SelfService }

// CreatedBy yields the self-service tenants that count against a user's limit.
func (s *Snapshot) CreatedBy(creator v1alpha1.Creator) iter.Seq[*Tenant] {
	return s.created.Get(creator).Values()
}

// MayCreateTenants returns a refusal if a tenant caller may not create self-service Tenants.
func (s *Snapshot) MayCreateTenants(caller *Caller) error {
	switch {
	case s.options.SelfService == 0:
		return refusal.SelfServiceOff.With()
	// A user can create any number of these credentials, and each would have its own limit.
	case isServiceAccount(caller.User) || caller.IsDelegated():
		return refusal.SelfServiceNeedsPerson.With()
	}
	return nil
}

// SelfServiceSpec returns the settings of a Tenant that the caller creates, without the owners.
// The new tenant inherits the limits of the caller's tenant, so that creating one does not escape them.
func (s *Snapshot) SelfServiceSpec(caller *Caller) v1alpha1.TenantSpec {
	own := caller.Tenant.Spec
	spec := v1alpha1.TenantSpec{
		Creator: &v1alpha1.Creator{Tenant: caller.Tenant.Name, Name: caller.User.GetName()},
		Quota:   s.options.DefaultQuota, DefaultRequests: s.options.DefaultRequests,
		Ceiling: own.Ceiling, WritesPerSecond: own.WritesPerSecond, Nodes: v1alpha1.Nodes{Selector: own.Nodes.Selector},
		NetworkIsolation: own.NetworkIsolation,
	}
	if own.PodSecurity != v1alpha1.Privileged {
		spec.PodSecurity = own.PodSecurity
	}
	return spec
}

// A self-service tenant is suspended with its creator's tenant. Otherwise the members of a suspended tenant could go
// on working through the service accounts of the tenants that they created.
func (s *Snapshot) hasInactiveCreator(tenant *Tenant) bool {
	if tenant.Spec.Creator == nil {
		return false
	}
	parent := s.Tenant(tenant.CreatorTenant())
	return parent == nil || parent.Spec.Creator != nil || parent.Inactive() != nil
}

// recheckSpawned updates the self-service tenants that the members of a changed tenant created.
func (s *Snapshot) recheckSpawned(name string) {
	for tenant := range s.SpawnedBy(name) {
		if tenant.creatorInactive != s.hasInactiveCreator(tenant) {
			s.setTenant(new(*tenant))
		}
	}
}

// SelfServicePrefix returns what the name of a self-service tenant must start with.
func (s *Snapshot) SelfServicePrefix() string { return s.options.SelfServicePrefix }

// SpawnedBy yields the self-service tenants that a tenant's members created.
func (s *Snapshot) SpawnedBy(tenant string) iter.Seq[*Tenant] { return s.spawned.Get(tenant).Values() }

// IsLocal reports whether an owner entry names somebody whom the tenant's RoleBindings could name too.
func (t *Tenant) IsLocal(entry v1alpha1.Subject) bool {
	return entry.Tenant == "" || t != nil && (entry.Tenant == t.Name || entry.Tenant == t.CreatorTenant())
}
