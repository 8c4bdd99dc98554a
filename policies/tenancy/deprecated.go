package tenancy

// IsTenants is the former name of IsTenantNamespace.
//
// Deprecated: Use IsTenantNamespace.
func (p Place) IsTenants() bool { return p.IsTenantNamespace() }

// HasStanding is the former name of MayKnowOf.
//
// Deprecated: Use MayKnowOf.
func (s *Snapshot) HasStanding(caller *Caller, place Place) bool { return s.MayKnowOf(caller, place) }

// Mends is the former name of ExemptFromRego.
//
// Deprecated: Use ExemptFromRego.
func (v *View) Mends(place Place) (tenants, systems bool) { return v.ExemptFromRego(place) }
