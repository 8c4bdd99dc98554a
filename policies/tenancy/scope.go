package tenancy

import (
	"cmp"
	"errors"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// scope limits where a system caller's bindings to a ClusterRole are grants.
// The zero scope covers nothing, and a nil one everything.
type scope struct {
	system  bool
	tenants labels.Selector
}

// CheckScope says why the scope annotation of a ClusterRole covers nothing, or returns nil.
func CheckScope(role *rbacv1.ClusterRole) error {
	_, err := scopeOf(role)
	return err
}

func scopeOf(role *rbacv1.ClusterRole) (*scope, error) {
	written, scoped := role.Annotations[v1alpha1.ScopeAnnotation]
	switch written = strings.TrimSpace(written); {
	case !scoped || written == "cluster":
		return nil, nil
	case written == v1alpha1.SystemTenant:
		return &scope{system: true}, nil
	}
	selector, err := labels.Parse(written)
	if err != nil || selector.Empty() {
		return &scope{}, errors.New(`must be "cluster", "system", or a label selector over Tenants such as "tier=free"`)
	}
	return &scope{tenants: selector}, nil
}

func (c *scope) covers(place Place) bool {
	switch {
	case c == nil:
		return true
	case place.Space() == v1alpha1.SystemTenant:
		return c.system
	}
	return c.tenants != nil && place.Tenant != nil && place.Tenant.Broken == nil &&
		c.tenants.Matches(place.Tenant.labels)
}

// within returns the scope that covers what both do.
func (c *scope) within(other *scope) *scope {
	if c == nil || other == nil {
		return cmp.Or(c, other)
	}
	both := &scope{system: c.system && other.system}
	if c.tenants != nil && other.tenants != nil {
		requirements, _ := other.tenants.Requirements()
		both.tenants = c.tenants.Add(requirements...)
	}
	return both
}

func (s *Snapshot) setScope(definitions ...*rbacv1.ClusterRole) {
	var narrowest *scope
	for _, role := range definitions {
		written, _ := scopeOf(role)
		narrowest = narrowest.within(written)
	}
	s.scopes = s.scopes.Without(definitions[0].Name)
	if narrowest != nil {
		s.scopes = s.scopes.With(definitions[0].Name, narrowest)
	}
}

// inScope is always true for a tenant caller, because scopes limit only system callers.
func (s *Snapshot) inScope(caller *Caller, grant Grant, place Place) bool {
	return !caller.IsSystem() || grant.Role.Kind != clusterRoleKind || s.scopes.Get(grant.Role.Name).covers(place)
}

// OutOfScope reports whether the cluster's RBAC would allow a system caller's request only through ClusterRoles whose
// scope does not cover the place. It returns one of those bindings.
func (s *Snapshot) OutOfScope(caller *Caller, place Place, request authorizer.Attributes) (found Grant, ok bool) {
	if s.scopes.Len() == 0 {
		return Grant{}, false
	}
	var tried triedRoles
	for grant := range s.ClusterRBAC(caller, place) {
		if tried.repeats(grant) || !grant.Allows(request) {
			continue
		}
		if s.inScope(caller, grant, place) {
			return Grant{}, false
		}
		found, ok = grant, true
	}
	return found, ok
}

func (s *Snapshot) onlyInScope(caller *Caller, place Place, yield func(Grant) bool) func(Grant) bool {
	return func(grant Grant) bool { return !s.inScope(caller, grant, place) || yield(grant) }
}
