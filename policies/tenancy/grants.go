package tenancy

import (
	"fmt"
	"iter"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/rbac"
)

var everything = rbac.Rules{{Verbs: []string{"*"}, APIGroups: []string{"*"}, Resources: []string{"*"}}}

// A grantSource yields what it gives the caller in a place, and returns false
// as soon as yield does. Each decides for itself whether it crosses tenants.
type grantSource func(s *Snapshot, caller *Caller, place Place, yield func(Grant) bool) bool

var grantSources = []grantSource{
	ownerGrants,
	clusterBindingGrants,
	namespaceBindingGrants,
	homeBindingGrants,
	accessGrants,
	keystoneGrants, // last, since it may have to ask
}

// Grants yields what the caller holds in a place. Outside a tenant caller's own
// space these are only the grants that name it across the boundary.
func (s *Snapshot) Grants(caller *Caller, place Place) iter.Seq[Grant] {
	return func(yield func(Grant) bool) {
		if caller.Tenant == nil {
			return
		}
		sources := grantSources
		if caller.IsDelegated() {
			sources = []grantSource{keystoneGrants}
		}
		scoped := yield
		if caller.IsSystem() {
			scoped = s.onlyInScope(caller, place, yield)
		}
		for _, source := range sources {
			if !source(s, caller, place, scoped) {
				return
			}
		}
	}
}

// Granted returns a grant of the caller's that covers the request in that place.
func (s *Snapshot) Granted(caller *Caller, place Place, request authorizer.Attributes) (Grant, bool) {
	var tried triedRoles
	for grant := range s.Grants(caller, place) {
		if !tried.repeats(grant) && grant.Allows(request) {
			return grant, true
		}
	}
	return Grant{}, false
}

// triedRoles keeps a thousand bindings of one large role from costing a thousand times its size.
type triedRoles struct {
	// A role is known by its first rule. Most callers have few, and their reviews allocate no map.
	few   [8]*rbacv1.PolicyRule
	count int
	more  map[*rbacv1.PolicyRule]bool
}

func (t *triedRoles) repeats(grant Grant) bool {
	if grant.Role.Name == "" || len(grant.Rules) == 0 {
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

// MayKnowOf reports whether the caller may learn that a place exists: the place is in the caller's own tenant, or the
// caller holds a grant there. To everybody else, the place must look like a missing one.
func (s *Snapshot) MayKnowOf(caller *Caller, place Place) bool {
	if caller.InOwnSpace(place) {
		return true
	}
	for range s.Grants(caller, place) {
		return true
	}
	return false
}

// MayCreateNamespaces returns a grant of "create namespaces" that holds
// throughout an active tenant, under its ceiling.
func (s *Snapshot) MayCreateNamespaces(caller *Caller, tenant *Tenant) (Grant, bool) {
	if tenant == nil || tenant.Inactive() != nil ||
		!caller.IsSystem() && s.CheckCeiling(tenant, createNamespaces) != nil {
		return Grant{}, false
	}
	return s.Granted(caller, Place{Tenant: tenant}, createNamespaces)
}

var createNamespaces = &authorizer.AttributesRecord{Verb: "create", Resource: "namespaces", ResourceRequest: true}

// CheckCeiling says why a tenant's ceiling forbids a request, or returns nil. With no request, it checks only that the
// ceiling exists.
func (s *Snapshot) CheckCeiling(tenant *Tenant, request authorizer.Attributes) error {
	name := tenant.Spec.Ceiling
	if name == "" {
		return nil
	}
	switch ceiling := s.Role("", name); {
	case ceiling == nil && s.FaultOf(Object{Kind: clusterRoleKind, Name: name}) != nil:
		return fmt.Errorf("the ceiling of tenant %q, ClusterRole %q, is broken: ask the cluster's operator to mend it",
			tenant.Name, name)
	case ceiling == nil:
		return fmt.Errorf(
			"the ceiling of tenant %q, ClusterRole %q, does not exist: ask the cluster's operator to create it",
			tenant.Name, name)
	case request == nil || ceiling.Allow(request):
		return nil
	}
	return fmt.Errorf("this is above the ceiling of tenant %q, ClusterRole %q: ask the cluster's operator to raise it",
		tenant.Name, name)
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

// ClusterRoleBindings lie in the system space, so their subjects are the system's.
func clusterBindingGrants(s *Snapshot, caller *Caller, _ Place, yield func(Grant) bool) bool {
	return !caller.IsSystem() || s.bindingGrants("", caller, yield)
}

// A RoleBinding in a tenant's home holds in all of the tenant's namespaces.
func homeBindingGrants(s *Snapshot, caller *Caller, place Place, yield func(Grant) bool) bool {
	if !caller.isNamedIn(place.Tenant) {
		return true
	}
	for binding, rules := range s.rbac.Bound(v1alpha1.Home(place.Tenant.Name), caller.User) {
		if !binding.Local && s.home(place.Tenant) != nil && !yield(bindingGrant(binding, rules)) {
			return false
		}
	}
	return true
}

func namespaceBindingGrants(s *Snapshot, caller *Caller, place Place, yield func(Grant) bool) bool {
	return place.Namespace == nil || !caller.isNamedIn(place.Tenant) || s.bindingGrants(place.Name, caller, yield)
}

// ClusterRBAC yields what the API server's own RBAC would give the caller in a
// place. It goes by bare names and honours broken objects, so not all of it is grants.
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

// Holdings returns all that a caller can pass on in a place: its grants and,
// for a system caller, the bindings there that we leave to the cluster's RBAC.
func (s *Snapshot) Holdings(caller *Caller, place Place) (held []Grant) {
	var tried triedRoles
	hold := func(grant Grant) bool {
		if !tried.repeats(grant) {
			held = append(held, grant)
		}
		return true
	}
	s.Grants(caller, place)(hold)
	if caller.IsSystem() && !caller.IsDelegated() && place.Name != "" {
		s.bindingGrants(place.Name, caller, s.onlyInScope(caller, place, hold))
	}
	return held
}

func (s *Snapshot) bindingGrants(namespace string, caller *Caller, yield func(Grant) bool) bool {
	for binding, rules := range s.rbac.Bound(namespace, caller.User) {
		if !yield(bindingGrant(binding, rules)) {
			return false
		}
	}
	return true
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
