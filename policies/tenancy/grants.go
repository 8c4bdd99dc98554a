package tenancy

import (
	"iter"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/rbac"
)

var everything = rbac.Rules{{Verbs: []string{"*"}, APIGroups: []string{"*"}, Resources: []string{"*"}}}

// A grantSource yields the grants that one kind of object gives the caller in a place. It returns false as soon as
// yield does. Each source decides for itself whether its grants can cross tenants.
type grantSource func(s *Snapshot, caller *Caller, place Place, yield func(Grant) bool) bool

// grantSources has those that need only the snapshot. Resolver.eachGrant adds Keystone.
var grantSources = []grantSource{
	ownerGrants,
	clusterBindingGrants,
	namespaceBindingGrants,
	homeBindingGrants,
	accessGrants,
}

// triedRoles remembers the roles that a review has checked, so that a role with a thousand bindings is checked once.
type triedRoles struct {
	// The address of its first rule identifies a role. Most callers have few roles, so their reviews allocate no map.
	few   [8]*rbacv1.PolicyRule
	count int
	more  map[*rbacv1.PolicyRule]bool
}

func (t *triedRoles) repeats(grant Grant) bool {
	if grant.Role.Name == "" || len(grant.Rules) == 0 || grant.readsOnly {
		return false
	}
	switch role := &grant.Rules[0]; {
	case slices.Contains(t.few[:t.count], role) || t.more[role]:
		return true
	case t.count < len(t.few):
		t.few[t.count] = role
		t.count++
	case t.more == nil:
		t.more = map[*rbacv1.PolicyRule]bool{role: true}
	default:
		t.more[role] = true
	}
	return false
}

func ownerGrants(_ *Snapshot, caller *Caller, place Place, yield func(Grant) bool) bool {
	if place.Tenant == nil {
		return true
	}
	if place.Tenant.owners.include(caller) &&
		!yield(Grant{Rules: everything, Origin: Object{Kind: tenantKind, Name: place.Tenant.Name}, owner: true}) {
		return false
	}
	if place.Namespace != nil && place.Namespace.owners.includeIn(place.Tenant, caller) {
		return yield(Grant{
			Rules: everything, Origin: Object{Kind: namespaceKind, Name: place.Namespace.Name}, owner: true,
		})
	}
	return true
}

// ClusterRoleBindings belong to the system, so their subjects name only system callers.
func clusterBindingGrants(s *Snapshot, caller *Caller, _ Place, yield func(Grant) bool) bool {
	return !caller.IsSystem() || s.bindingGrants("", caller, yield)
}

// A RoleBinding in a tenant's home holds in all of the tenant's namespaces.
func homeBindingGrants(s *Snapshot, caller *Caller, place Place, yield func(Grant) bool) bool {
	if !caller.isNamedIn(place.Tenant) {
		return true
	}
	for binding, rules := range s.rbac.Bound(v1alpha1.Home(place.Tenant.Name), caller.User) {
		if !binding.Local && s.home(place.Tenant) != nil && !yield(s.withOwnRole(bindingGrant(binding, rules))) {
			return false
		}
	}
	return true
}

func namespaceBindingGrants(s *Snapshot, caller *Caller, place Place, yield func(Grant) bool) bool {
	return place.Namespace == nil || !caller.isNamedIn(place.Tenant) || s.bindingGrants(place.Name, caller, yield)
}

// ClusterRBAC yields what the API server's own RBAC would give the caller in a place. RBAC ignores tenants and
// honours broken objects, so tenantgate does not treat all of these as grants.
func (s *Snapshot) ClusterRBAC(caller *Caller, place Place) iter.Seq[Grant] {
	return func(yield func(Grant) bool) {
		for _, namespace := range slices.Compact([]string{"", place.Name}) {
			for binding, rules := range s.rbac.Stored(namespace, caller.User) {
				if !yield(bindingGrant(binding, rules)) {
					return
				}
			}
		}
	}
}

func (s *Snapshot) bindingGrants(namespace string, caller *Caller, yield func(Grant) bool) bool {
	for binding, rules := range s.rbac.Bound(namespace, caller.User) {
		if !yield(s.withOwnRole(bindingGrant(binding, rules))) {
			return false
		}
	}
	return true
}

// withOwnRole fills in the rules of a RoleBinding to one of its tenant's own ClusterRoles.
func (s *Snapshot) withOwnRole(grant Grant) Grant {
	if grant.Rules == nil && grant.Role.Kind == clusterRoleKind {
		if role, isOwn := s.OwnRole(grant.Origin.Namespace, grant.Role.Name); isOwn {
			grant.Role, grant.Rules = role, s.Role(role.Namespace, role.Name)
		}
	}
	return grant
}

func bindingGrant(binding *rbac.Binding, rules rbac.Rules) Grant {
	grant := Grant{
		Rules: rules, Origin: Object{"RoleBinding", binding.Namespace, binding.Name},
		Role: Object{Kind: binding.RoleKind, Name: binding.RoleName},
	}
	if binding.Namespace == "" {
		grant.Origin.Kind = "ClusterRoleBinding"
	}
	if binding.RoleKind != clusterRoleKind {
		grant.Role.Namespace = binding.Namespace
	}
	return grant
}
