package tenancy

import (
	"iter"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// CreatorTenant returns the tenant of the user who created a self-service tenant. For any other tenant it returns "".
func (t *Tenant) CreatorTenant() string {
	if t == nil || t.Spec.Creator == nil {
		return ""
	}
	return t.Spec.Creator.Tenant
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

// SelfServiceClass returns the class of a new self-service Tenant, or "". It returns an error if it cannot tell.
func (s *Snapshot) SelfServiceClass() (string, error) {
	if s.options.SelfServiceClass != "" {
		return s.options.SelfServiceClass, nil
	}
	return s.DefaultClass()
}

// SelfServiceSpec returns the settings of a Tenant that the caller creates, without the owners. Check the error of
// SelfServiceClass first. Without such a class, the new tenant inherits the limits of the caller's tenant, so that
// creating one does not escape them.
func (s *Snapshot) SelfServiceSpec(caller *Caller) v1alpha1.TenantSpec {
	own := caller.Tenant.Spec
	spec := v1alpha1.TenantSpec{Creator: &v1alpha1.Creator{Tenant: caller.Tenant.Name, Name: caller.User.GetName()}}
	if spec.Class, _ = s.SelfServiceClass(); spec.Class != "" {
		return spec
	}
	spec.SetSettings(v1alpha1.Settings{
		Quota: s.options.DefaultQuota, DefaultRequests: s.options.DefaultRequests,
		Ceiling: own.Ceiling, WritesPerSecond: own.WritesPerSecond, NetworkIsolation: own.NetworkIsolation,
		Nodes:    v1alpha1.Nodes{Selector: own.Nodes.Selector, Tolerations: own.Nodes.Tolerations},
		Allow:    restrictionsOf(&own),
		Defaults: own.Defaults, Metadata: own.Metadata,
	})
	if own.PodSecurity != v1alpha1.Privileged {
		spec.PodSecurity = own.PodSecurity
	}
	return spec
}

// restrictionsOf returns the lists of spec.allow that permit anything when they are absent.
func restrictionsOf(spec *v1alpha1.TenantSpec) v1alpha1.Allowances {
	own := &spec.Allow
	kept := v1alpha1.Allowances{
		Registries: own.Registries, Hosts: own.Hosts, ServiceTypes: own.ServiceTypes,
		StorageClasses: own.StorageClasses, VolumeAttributesClasses: own.VolumeAttributesClasses,
		IngressClasses: own.IngressClasses, GatewayClasses: own.GatewayClasses,
		LoadBalancerClasses: own.LoadBalancerClasses, RuntimeClasses: own.RuntimeClasses,
		DeviceClasses: own.DeviceClasses, ShowSharesFrom: own.ShowSharesFrom,
	}
	if spec.Class != "" || own.LoadBalancerIPs != nil {
		kept.LoadBalancerIPs = []string{}
	}
	return kept
}

// SelfServicePrefix returns what the name of a self-service tenant must start with.
func (s *Snapshot) SelfServicePrefix() string { return s.options.SelfServicePrefix }

// SpawnedBy yields the self-service tenants that a tenant's members created.
func (s *Snapshot) SpawnedBy(tenant string) iter.Seq[*Tenant] {
	return func(yield func(*Tenant) bool) {
		s.teams.Get(tenant).Each(func(team *Tenant) bool { return team.Spec.Creator == nil || yield(team) })
	}
}
