package tenancy

import (
	"fmt"
	"iter"

	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/rbac"
)

// Grant is a list of RBAC rules that a caller holds, with where it comes from.
type Grant struct {
	Rules rbac.Rules

	kind, namespace, name string
	owner                 bool
}

// String names the grant's source, as in `RoleBinding "acme-web/devs"`.
func (g Grant) String() string {
	if g.namespace != "" {
		return fmt.Sprintf("%s %q", g.kind, g.namespace+"/"+g.name)
	}
	return fmt.Sprintf("%s %q", g.kind, g.name)
}

var everything = rbac.Rules{{Verbs: []string{"*"}, APIGroups: []string{"*"}, Resources: []string{"*"}}}

// A grantSource yields what it gives the caller in a place, and returns false
// as soon as yield does. Each decides for itself whether it crosses tenants.
type grantSource func(s *Snapshot, caller *Caller, place Place, yield func(Grant) bool) bool

var grantSources = []grantSource{
	ownerGrants,
	clusterBindingGrants,
	homeBindingGrants,
	namespaceBindingGrants,
	keystoneGrants,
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
		for _, source := range sources {
			if !source(s, caller, place, yield) {
				return
			}
		}
	}
}

// Granted returns a grant of the caller's that covers the request in that place.
func (s *Snapshot) Granted(caller *Caller, place Place, request authorizer.Attributes) (Grant, bool) {
	for grant := range s.Grants(caller, place) {
		if grant.Rules.Allow(request) {
			return grant, true
		}
	}
	return Grant{}, false
}

// HasStanding reports whether the place is the caller's own, or one where it
// holds any grant. To everybody else, a place must look like a missing one.
func (s *Snapshot) HasStanding(caller *Caller, place Place) bool {
	if caller.InOwnSpace(place) {
		return true
	}
	for range s.Grants(caller, place) {
		return true
	}
	return false
}

// MayCreateNamespaces reports whether the caller owns the active tenant, or
// holds "create namespaces" throughout it.
func (s *Snapshot) MayCreateNamespaces(caller *Caller, tenant *Tenant) bool {
	if tenant == nil || tenant.Inactive() != nil {
		return false
	}
	_, ok := s.Granted(caller, Place{Tenant: tenant}, authorizer.AttributesRecord{
		Verb: "create", Resource: "namespaces", ResourceRequest: true,
	})
	return ok
}

func ownerGrants(_ *Snapshot, caller *Caller, place Place, yield func(Grant) bool) bool {
	if place.Tenant == nil {
		return true
	}
	if place.Tenant.owners.include(caller) &&
		!yield(Grant{Rules: everything, kind: "ownership of tenant", name: place.Tenant.Name, owner: true}) {
		return false
	}
	if place.Namespace != nil && place.Namespace.owners.include(caller) {
		return yield(Grant{Rules: everything, kind: "ownership of namespace", name: place.Namespace.Name, owner: true})
	}
	return true
}

// ClusterRoleBindings lie in the system space, so their subjects are the system's.
func clusterBindingGrants(s *Snapshot, caller *Caller, _ Place, yield func(Grant) bool) bool {
	if !caller.IsSystem() {
		return true
	}
	for binding, rules := range s.rbac.Bound("", caller.User) {
		if !yield(Grant{Rules: rules, kind: "ClusterRoleBinding", name: binding.Name}) {
			return false
		}
	}
	return true
}

// A RoleBinding in a tenant's home holds in all of the tenant's namespaces.
func homeBindingGrants(s *Snapshot, caller *Caller, place Place, yield func(Grant) bool) bool {
	if caller.IsSystem() || !caller.InOwnSpace(place) {
		return true
	}
	home := s.Namespace(v1alpha1.Home(place.Tenant.Name))
	if home == nil || !home.IsHome() {
		return true
	}
	for binding, rules := range s.rbac.Bound(home.Name, caller.User) {
		if !binding.Local && !yield(roleBindingGrant(binding, rules)) {
			return false
		}
	}
	return true
}

func namespaceBindingGrants(s *Snapshot, caller *Caller, place Place, yield func(Grant) bool) bool {
	if place.Namespace == nil || !caller.InOwnSpace(place) {
		return true
	}
	for binding, rules := range s.rbac.Bound(place.Namespace.Name, caller.User) {
		if !yield(roleBindingGrant(binding, rules)) {
			return false
		}
	}
	return true
}

func roleBindingGrant(binding *rbac.Binding, rules rbac.Rules) Grant {
	return Grant{Rules: rules, kind: "RoleBinding", namespace: binding.Namespace, name: binding.Name}
}
