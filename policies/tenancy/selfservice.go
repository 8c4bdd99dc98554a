package tenancy

import (
	"errors"
	"iter"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// CreatorTenant returns the tenant whose people a self-service tenant names. For any other it is empty.
func (t *Tenant) CreatorTenant() string {
	if t == nil || t.Spec.Creator == nil {
		return ""
	}
	return t.Spec.Creator.Tenant
}

// isNamedIn reports whether a bare name in a tenant's objects can be the caller's.
func (c *Caller) isNamedIn(tenant *Tenant) bool {
	return c.belongsTo(tenant) || c.Tenant != nil && !c.IsSystem() && tenant.CreatorTenant() == c.Tenant.Name
}

// SelfService returns how many Tenants each user may create.
func (s *Snapshot) SelfService() int { return s.options.SelfService }

// CreatedBy yields the self-service tenants that count against a user's limit.
func (s *Snapshot) CreatedBy(creator v1alpha1.Creator) iter.Seq[*Tenant] {
	return s.created.Get(creator).Values()
}

// MayCreateTenants says why a tenant caller cannot, or returns nil.
func (s *Snapshot) MayCreateTenants(caller *Caller) error {
	switch {
	case s.options.SelfService == 0:
		return errors.New("only the cluster's operator can create or delete a Tenant")
	// Anybody can make as many of these as they like, each with a limit of its own.
	case isServiceAccount(caller.User) || caller.IsDelegated():
		return errors.New("only a person can create a Tenant: sign in as one, " +
			"not as a service account or with an application credential")
	}
	return nil
}

// SelfServiceSpec returns the settings of a Tenant that the caller creates, less its owners.
// It keeps the limits of the caller's own tenant, which it would otherwise be a way around.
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

// Otherwise the people of a suspended tenant would carry on through their service accounts.
func (s *Snapshot) isStranded(tenant *Tenant) bool {
	if tenant.Spec.Creator == nil {
		return false
	}
	parent := s.Tenant(tenant.CreatorTenant())
	return parent == nil || parent.Spec.Creator != nil || parent.Inactive() != nil
}

// restrand follows a change to a tenant in those that its people created.
func (s *Snapshot) restrand(name string) {
	for tenant := range s.SpawnedBy(name) {
		if tenant.stranded != s.isStranded(tenant) {
			s.setTenant(new(*tenant))
		}
	}
}

// SelfServicePrefix returns what the name of a self-service tenant must start with.
func (s *Snapshot) SelfServicePrefix() string { return s.options.SelfServicePrefix }

// SpawnedBy yields the self-service tenants that a tenant's people created.
func (s *Snapshot) SpawnedBy(tenant string) iter.Seq[*Tenant] { return s.spawned.Get(tenant).Values() }

// IsLocal reports whether an entry of the tenant's names somebody whom its bindings can name too.
func (t *Tenant) IsLocal(entry v1alpha1.Subject) bool {
	return entry.Tenant == "" || t != nil && (entry.Tenant == t.Name || entry.Tenant == t.CreatorTenant())
}
