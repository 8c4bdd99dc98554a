package tenancy

// Place is where a request acts. The zero Place is the cluster as a whole:
// cluster-scoped objects, paths, and all namespaces at once.
type Place struct {
	// Tenant owns the place. It is nil for the cluster, and for a namespace that is nobody's.
	Tenant *Tenant
	// Namespace is nil for the cluster, for a tenant as a whole, and for a missing namespace.
	Namespace *Namespace
}

// PlaceOf returns the place of an existing namespace, or else the zero Place.
func (s *Snapshot) PlaceOf(name string) Place {
	namespace := s.Namespace(name)
	if namespace == nil {
		return Place{}
	}
	return Place{Tenant: s.Tenant(namespace.Space), Namespace: namespace}
}

// InOwnSpace reports whether the place belongs to the caller's own tenant.
func (c *Caller) InOwnSpace(place Place) bool { return c.belongsTo(place.Tenant) }
