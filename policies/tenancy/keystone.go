package tenancy

import (
	"slices"
	"strings"

	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// keystoneRoles are a caller's roles in one Keystone.
type keystoneRoles struct {
	provider *v1alpha1.IdentityProvider
	// scope and id say what the token is scoped to, and roles what it holds there.
	scope v1alpha1.KeystoneScope
	id    string
	roles []string
}

var defaultKeystoneRoles = []v1alpha1.KeystoneRole{
	{Role: "admin", Scopes: []v1alpha1.KeystoneScope{v1alpha1.DomainScope}, Owner: true},
	{Role: "admin", ClusterRole: "admin"},
	{Role: "member", ClusterRole: "edit"},
	{Role: "reader", ClusterRole: "view"},
}

// keystoneRolesOf reads back what the TokenReview wrote into the user's extras.
func (s *Snapshot) keystoneRolesOf(who user.Info) keystoneRoles {
	provider := s.Provider(soleExtra(who, v1alpha1.ProviderExtra))
	if provider == nil || provider.Spec.Keystone == nil || isServiceAccount(who) {
		return keystoneRoles{}
	}
	scope, id, _ := strings.Cut(soleExtra(who, v1alpha1.KeystoneScopeExtra), ":")
	return keystoneRoles{provider, v1alpha1.KeystoneScope(scope), id, who.GetExtra()[v1alpha1.KeystoneRolesExtra]}
}

func soleExtra(who user.Info, key string) string {
	if values := who.GetExtra()[key]; len(values) == 1 {
		return values[0]
	}
	return ""
}

func keystoneGrants(s *Snapshot, caller *Caller, place Place, yield func(Grant) bool) bool {
	held := caller.keystone
	if held.provider == nil || !s.keystoneScopeReaches(caller, held.scope, held.id, place) {
		return true
	}
	table := held.provider.Spec.Keystone.Roles
	if table == nil {
		table = defaultKeystoneRoles
	}
	for _, row := range table {
		if !countsOn(row, held.scope) || !slices.Contains(held.roles, row.Role) {
			continue
		}
		grant := Grant{Rules: everything, kind: "Keystone " + string(held.scope) + " role", name: row.Role, owner: row.Owner}
		if !row.Owner {
			grant.Rules = s.rbac.ClusterRole(row.ClusterRole)
		}
		if !yield(grant) {
			return false
		}
	}
	return true
}

// keystoneScopeReaches reports whether roles on a project, a domain or the system hold in a place.
func (s *Snapshot) keystoneScopeReaches(caller *Caller, scope v1alpha1.KeystoneScope, id string, place Place) bool {
	switch provider := caller.keystone.provider; scope {
	case v1alpha1.ProjectScope:
		return caller.InOwnSpace(place) && place.Namespace != nil && id != "" && place.Namespace.keystoneProject == id
	case v1alpha1.DomainScope:
		// The system space is no domain's: its admin would own kube-system.
		return caller.InOwnSpace(place) && !caller.IsSystem() &&
			(provider.Spec.Tenant == caller.Tenant.Name ||
				caller.belongsTo(s.TenantOf(v1alpha1.Identity{Provider: provider.Name, Value: id})))
	case v1alpha1.SystemScope:
		return caller.IsSystem()
	}
	return false
}

// Only an explicit scope makes a system role count.
func countsOn(row v1alpha1.KeystoneRole, scope v1alpha1.KeystoneScope) bool {
	if len(row.Scopes) == 0 {
		return scope != v1alpha1.SystemScope
	}
	return slices.Contains(row.Scopes, scope)
}
