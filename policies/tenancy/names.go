package tenancy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/abac"
)

// NameInUse says what a new tenant of this name would take over, or returns nil.
func (s *Snapshot) NameInUse(name string) error {
	if holder := s.PrefixOf(name); holder != "" && (holder != name || s.Tenant(name) != nil) {
		return fmt.Errorf(`tenant %q would lose the namespace names "%s-..."`, holder, name)
	}
	after, home := *s, v1alpha1.Home(name)
	after.setTenant(&Tenant{Name: name})
	for namespace := range s.Namespaces() {
		if namespace.Space == name || namespace.Name == home ||
			strings.HasPrefix(namespace.Name, name) && after.PrefixHolder(namespace.Name) == after.Tenant(name) {
			return fmt.Errorf("namespace %q already has the label or the prefix of tenant %q", namespace.Name, name)
		}
	}
	if origin, ok := s.grantNaming(name); ok {
		return fmt.Errorf("%s already names the tenant %q, which would inherit that", origin, name)
	}
	return nil
}

// grantNaming finds an object that grants something to a tenant of that name, or shares its space. It may be left
// from an earlier tenant, or be a typing error.
func (s *Snapshot) grantNaming(name string) (Object, bool) {
	for namespace := range s.namespacesByForeignOwner.Get(name).Values() {
		return Object{Kind: namespaceKind, Name: namespace}, true
	}
	for tenant := range s.Tenants() {
		if tenant.CreatorTenant() == name ||
			slices.ContainsFunc(tenant.Spec.Owners, func(owner v1alpha1.Subject) bool { return owner.Tenant == name }) {
			return Object{Kind: tenantKind, Name: tenant.Name}, true
		}
	}
	for policy := range s.access.byAuthor.All() {
		for key, lines := range policy.lines {
			if key.tenant == name ||
				slices.ContainsFunc(lines, func(line abac.Line) bool { return line.Space == name }) {
				return policy.origin, true
			}
		}
	}
	return Object{}, false
}
