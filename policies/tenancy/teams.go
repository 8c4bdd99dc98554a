package tenancy

import (
	"cmp"
	"iter"
	"slices"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// A team is a tenant without identities, whose people sign in to another tenant. It has spec.membersFrom, or it is a
// self-service tenant. Its owners and RoleBindings name the users and groups of that other tenant.

// MembersFrom returns the tenant that a team's people sign in to. It returns "" for a tenant that is not a team.
func (t *Tenant) MembersFrom() string {
	if t == nil {
		return ""
	}
	return cmp.Or(t.Spec.MembersFrom, t.CreatorTenant())
}

// TeamsOf yields the teams whose people sign in to a tenant.
func (s *Snapshot) TeamsOf(tenant string) iter.Seq[*Tenant] { return s.teams.Get(tenant).Values() }

// isNamedIn reports whether a subject without a tenant, in one of the tenant's objects, can mean this caller.
func (c *Caller) isNamedIn(tenant *Tenant) bool {
	return c.belongsTo(tenant) || c.Tenant != nil && !c.IsSystem() && tenant.MembersFrom() == c.Tenant.Name
}

// IsLocal reports whether an owner entry names somebody whom the tenant's RoleBindings could name too.
func (t *Tenant) IsLocal(entry v1alpha1.Subject) bool {
	return entry.Tenant == "" || t != nil && (entry.Tenant == t.Name || entry.Tenant == t.MembersFrom())
}

// worksInTeam reports whether the caller owns one of a team's namespaces, or is bound in one. The RoleBindings that
// tenantgate copies into every namespace do not count.
func (s *Snapshot) worksInTeam(caller *Caller, team *Tenant) bool {
	if !caller.isNamedIn(team) || caller.IsDelegated() {
		return false
	}
	for namespace := range s.NamespacesOf(team.Name) {
		if namespace.owners.includeIn(team, caller) {
			return true
		}
		for binding := range s.rbac.Bound(namespace.Name, caller.User) {
			if !binding.Copied {
				return true
			}
		}
	}
	return false
}

// A team is suspended with the tenant that its people sign in to. Otherwise they could go on working through the
// team's service accounts.
func (s *Snapshot) hasInactivePeople(tenant *Tenant) bool {
	if tenant.MembersFrom() == "" {
		return false
	}
	parent := s.Tenant(tenant.MembersFrom())
	return parent == nil || parent.MembersFrom() != "" || parent.Inactive() != nil
}

// recheckTeams updates the teams of a tenant that has changed.
func (s *Snapshot) recheckTeams(name string) {
	for tenant := range s.TeamsOf(name) {
		// Two teams can name each other, so the one in this list may be out of date.
		if current := s.Tenant(tenant.Name); current.peopleInactive != s.hasInactivePeople(current) {
			s.setTenant(new(*current))
		}
	}
}

// TeamsToSuggest returns up to ten tenants with spec.membersFrom that the caller is a member of, sorted. A refusal
// names them in place of the tenant that the caller signs in to.
func (s *Snapshot) TeamsToSuggest(caller *Caller) (names []string) {
	for team := range s.TeamsOf(caller.Tenant.Name) {
		if team.Inactive() == nil && s.isInTeam(caller, team) {
			names = append(names, team.Name)
		}
	}
	slices.Sort(names)
	return names[:min(len(names), 10)]
}

// PayerIn returns the tenant whose write rate and share of time a caller's request in a namespace counts against.
// People who work in a team use that team's, so that one team cannot use up those of the others.
func (s *Snapshot) PayerIn(caller *Caller, namespace string) *Tenant {
	if caller.Tenant != nil && s.teams.Get(caller.Tenant.Name).Len() > 0 {
		if team := s.PlaceOf(namespace).Tenant; s.isInTeam(caller, team) {
			return team
		}
	}
	return caller.Tenant
}

// isInTeam reports whether the caller is one of the people of a tenant with spec.membersFrom.
func (s *Snapshot) isInTeam(caller *Caller, team *Tenant) bool {
	return team != nil && team.Spec.MembersFrom == caller.Tenant.Name && s.IsMember(caller, team)
}
