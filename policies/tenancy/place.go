package tenancy

import "github.com/tenantgate/tenantgate/api/v1alpha1"

// Place is where a request acts. A Place that has only a Tenant stands for all of that tenant's namespaces.
// The zero Place belongs to no tenant, so only a grant that holds everywhere holds there.
type Place struct {
	// Tenant owns the place. It is nil for a namespace that is nobody's.
	Tenant *Tenant
	// Name is the name of the namespace. Namespace is nil if it does not exist.
	Name      string
	Namespace *Namespace

	extent extent
}

type extent int

const (
	inNamespaces extent = iota
	clusterScoped
	allNamespaces
)

// Cluster returns the place of cluster-scoped objects and paths. It lies in the system space.
func Cluster() Place { return Place{extent: clusterScoped} }

// AllNamespaces returns the place of a request that touches every space.
func AllNamespaces() Place { return Place{extent: allNamespaces} }

// PlaceOf returns the place of a namespace. A missing namespace has no tenant.
func (s *Snapshot) PlaceOf(name string) Place {
	place := Place{Name: name, Namespace: s.Namespace(name)}
	if place.Namespace != nil {
		place.Tenant = s.Tenant(place.Namespace.Space)
	}
	return place
}

// Space returns the name of the one tenant whose space the place lies in, or "".
func (p Place) Space() string {
	switch {
	case p.extent == clusterScoped:
		return v1alpha1.SystemTenant
	case p.Tenant != nil:
		return p.Tenant.Name
	}
	return ""
}

// IsTenantNamespace reports whether the place is an existing namespace of a tenant other than the system.
func (p Place) IsTenantNamespace() bool {
	return p.Namespace != nil && p.Tenant != nil && !p.Tenant.IsSystem()
}

// InDoubt reports whether the place is a namespace whose rules are not known: it is broken, or its Tenant is broken or
// missing.
func (p Place) InDoubt() bool {
	return p.Namespace != nil && !p.Tenant.IsSystem() && (p.Tenant == nil || p.Tenant.Broken != nil)
}

// InOwnSpace reports whether the place is in a namespace of the caller's own tenant, or all of them.
func (c *Caller) InOwnSpace(place Place) bool { return c.belongsTo(place.Tenant) }
