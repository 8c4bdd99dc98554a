package tenancy

import (
	"fmt"
	"iter"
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
	for namespace := range s.NamespacesOf(name) {
		return fmt.Errorf(
			"namespace %q already has the label of tenant %q, and becomes that tenant's",
			namespace.Name,
			name,
		)
	}
	for resource := range s.OwnResources(name) {
		return inherits(Object{Kind: "CustomResourceDefinition", Name: resource.String()}, name)
	}
	for tenant := range s.TenantsNaming(name) {
		return inherits(Object{Kind: tenantKind, Name: tenant.Name}, name)
	}
	return s.NameNeedsConfirming(name)
}

// NameNeedsConfirming is like NameInUse, but leaves out what an operator has declared for the new tenant: the
// namespaces with its label, and the Tenants that have named it while it did not exist. Those can come from the same
// Git repository, in any order.
func (s *Snapshot) NameNeedsConfirming(name string) error {
	after, home := *s, v1alpha1.Home(name)
	after.setTenant(&Tenant{Name: name})
	for namespace := range s.Namespaces() {
		isUnderName := strings.HasPrefix(namespace.Name, name) && after.PrefixOf(namespace.Name) == name
		if namespace.Space != name && (namespace.Name == home || isUnderName) {
			return fmt.Errorf("namespace %q has the prefix of tenant %q, but not its label", namespace.Name, name)
		}
	}
	if origin, ok := s.earlierGrantNaming(name); ok {
		return inherits(origin, name)
	}
	return nil
}

func inherits(origin Object, name string) error {
	return fmt.Errorf("%s already names the tenant %q, which would inherit that", origin, name)
}

// earlierGrantNaming finds an object that grants something to a tenant of that name, or shares its space. It may be
// left from an earlier tenant, or be a typing error.
func (s *Snapshot) earlierGrantNaming(name string) (Object, bool) {
	for namespace := range s.namespacesByForeignOwner.Get(name).Values() {
		return Object{Kind: namespaceKind, Name: namespace}, true
	}
	for tenant := range s.TenantsNaming(name) {
		// A file's Tenant has no status that could show whether the other tenant has existed.
		if tenant.object == nil || !tenant.object.isInCluster || tenant.CreatorTenant() == name ||
			slices.Contains(tenant.object.linkedTenants, name) {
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

// NamedTenants returns the other tenants that the tenant's people or owners belong to, sorted. They need not exist.
func (t *Tenant) NamedTenants() []string {
	names := []string{t.MembersFrom()}
	for _, owner := range t.Spec.Owners {
		names = append(names, owner.Tenant)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" || name == t.Name })
	slices.Sort(names)
	return slices.Compact(names)
}

// TenantsNaming yields the tenants that have a name among their NamedTenants.
func (s *Snapshot) TenantsNaming(name string) iter.Seq[*Tenant] { return s.naming.Get(name).Values() }
