package tenancy

import "github.com/tenantgate/tenantgate/api/v1alpha1"

// setTenant adds or replaces a tenant, in the snapshot and in each index of tenants.
func (s *Snapshot) setTenant(tenant *Tenant) {
	defer s.recheckTeams(tenant.Name)
	tenant.peopleInactive = s.hasInactivePeople(tenant)
	s.unindexTenant(tenant.Name)
	s.tenants = s.tenants.With(tenant.Name, tenant)
	for _, identity := range tenant.Spec.Identities {
		s.claimants = s.claimants.With(identity, tenant.Name, tenant)
	}
	if creator := tenant.Spec.Creator; creator != nil {
		s.created = s.created.With(*creator, tenant.Name, tenant)
	}
	if from := tenant.MembersFrom(); from != "" {
		s.teams = s.teams.With(from, tenant.Name, tenant)
	}
	if tenant.Spec.Class != "" {
		s.classed = s.classed.With(tenant.Spec.Class, tenant.Name, tenant)
	}
	for _, other := range tenant.NamedTenants() {
		s.naming = s.naming.With(other, tenant.Name, tenant)
	}
	for _, owner := range tenant.owners {
		s.owned = s.owned.With(owner, tenant.Name, tenant)
	}
	if name := tenant.ChosenName(); name != "" {
		s.chosen = s.chosen.With(name, tenant.Name, tenant)
	}
	if tenant.Spec.Ceiling != "" {
		s.ceilings = s.ceilings.With(tenant.Spec.Ceiling, tenant.Name, tenant)
	}
	s.recheckSpace(tenant.Name)
	s.recheckHome(tenant.Name)
}

// removeTenant leaves an empty tenant in place of the system tenant or the default tenant, which always exist.
func (s *Snapshot) removeTenant(name string) {
	if name != "" && (name == v1alpha1.SystemTenant || name == s.options.DefaultTenant) {
		s.setTenant(&Tenant{Name: name})
		return
	}
	s.unindexTenant(name)
	s.tenants = s.tenants.Without(name)
	s.recheckTeams(name)
	s.recheckSpace(name)
	s.recheckHome(name)
}

// recheckSpace updates missingTenants after a change to a Tenant, or to the set of namespaces that have its label.
func (s *Snapshot) recheckSpace(name string) {
	if name != "" && s.Tenant(name) == nil && s.labelled.Get(name).Len() > 0 {
		s.missingTenants = s.missingTenants.With(name, true)
	} else {
		s.missingTenants = s.missingTenants.Without(name)
	}
}

func (s *Snapshot) unindexTenant(name string) {
	old := s.Tenant(name)
	if old == nil {
		return
	}
	for _, identity := range old.Spec.Identities {
		s.claimants = s.claimants.Without(identity, name)
	}
	if creator := old.Spec.Creator; creator != nil {
		s.created = s.created.Without(*creator, name)
	}
	s.teams, s.classed = s.teams.Without(old.MembersFrom(), name), s.classed.Without(old.Spec.Class, name)
	for _, other := range old.NamedTenants() {
		s.naming = s.naming.Without(other, name)
	}
	for _, owner := range old.owners {
		s.owned = s.owned.Without(owner, name)
	}
	s.ceilings, s.chosen = s.ceilings.Without(old.Spec.Ceiling, name), s.chosen.Without(old.ChosenName(), name)
}
