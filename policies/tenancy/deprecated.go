package tenancy

import (
	"context"

	"k8s.io/apiserver/pkg/authentication/user"
)

// IsTenants is the former name of IsTenantNamespace.
//
// Deprecated: Use IsTenantNamespace.
func (p Place) IsTenants() bool { return p.IsTenantNamespace() }

// HasStanding is the former name of MayKnowOf.
//
// Deprecated: Use MayKnowOf.
func (s *Snapshot) HasStanding(caller *Caller, place Place) bool { return s.MayKnowOf(caller, place) }

// Mends is the former name of Resolver.ExemptFromRego.
//
// Deprecated: Use Resolver.ExemptFromRego.
func (v *View) Mends(place Place) (tenants, systems bool) {
	ctx, r := v.resolverFor(v.Caller)
	tenants, systems, _ = r.ExemptFromRego(ctx, place)
	return tenants, systems
}

// resolved is what Resolve leaves in a Caller, so that the Snapshot's methods can call Keystone.
type resolved struct {
	ctx    context.Context
	source Source
}

// Resolve is like NewResolver. The Snapshot's methods call Keystone for the view's Caller, with this context.
//
// Deprecated: Use NewResolver, whose methods take a context and return errors.
func Resolve(ctx context.Context, source Source, who user.Info, namespace string, fresh bool) (View, error) {
	r, err := NewResolver(ctx, source, who, namespace, fresh)
	if err == nil {
		r.Caller.resolved = &resolved{ctx, source}
	}
	return r.View, err
}

// MissingGrants returns an error if the caller's roles could not be looked up. The caller may then hold more than
// Grants has yielded.
//
// Deprecated: Use a Resolver, whose methods return this error.
func (c *Caller) MissingGrants() error { return c.keystone.lookupErr }
