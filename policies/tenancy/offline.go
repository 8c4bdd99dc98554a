package tenancy

import (
	"context"
	"iter"

	"k8s.io/apiserver/pkg/authorization/authorizer"
)

// The methods in this file answer a Resolver's questions from the snapshot alone. They do not call Keystone, so a
// Keystone user has only the roles in its token. The exception is a Caller that comes from the deprecated Resolve.

// resolverFor returns a Resolver that does no I/O, unless the caller comes from Resolve. In that case the caller keeps
// the error of a look-up for MissingGrants, which is why these methods can drop it.
func (s *Snapshot) resolverFor(caller *Caller) (context.Context, *Resolver) {
	r := &Resolver{View: View{Snapshot: s, Caller: caller}}
	if caller.resolved == nil {
		return context.Background(), r
	}
	r.source = caller.resolved.source
	return caller.resolved.ctx, r
}

// Grants is like Resolver.Grants, without look-ups.
func (s *Snapshot) Grants(caller *Caller, place Place) iter.Seq[Grant] {
	return func(yield func(Grant) bool) {
		ctx, r := s.resolverFor(caller)
		_ = r.eachGrant(ctx, caller, place, yield)
	}
}

// Granted is like Resolver.Granted, without look-ups.
func (s *Snapshot) Granted(caller *Caller, place Place, request authorizer.Attributes) (Grant, bool) {
	ctx, r := s.resolverFor(caller)
	grant, ok, _ := r.Granted(ctx, caller, place, request)
	return grant, ok
}

// MayKnowOf is like Resolver.MayKnowOf, without look-ups.
func (s *Snapshot) MayKnowOf(caller *Caller, place Place) bool {
	ctx, r := s.resolverFor(caller)
	ok, _ := r.MayKnowOf(ctx, caller, place)
	return ok
}

// Owns is like Resolver.Owns, without look-ups.
func (s *Snapshot) Owns(caller *Caller, tenant *Tenant) (Grant, bool) {
	return s.OwnsPlace(caller, Place{Tenant: tenant})
}

// OwnsPlace is like Resolver.OwnsPlace, without look-ups.
func (s *Snapshot) OwnsPlace(caller *Caller, place Place) (Grant, bool) {
	ctx, r := s.resolverFor(caller)
	grant, ok, _ := r.OwnsPlace(ctx, caller, place)
	return grant, ok
}

// MayCreateNamespaces is like Resolver.MayCreateNamespaces, without look-ups.
func (s *Snapshot) MayCreateNamespaces(caller *Caller, tenant *Tenant) (Grant, bool) {
	ctx, r := s.resolverFor(caller)
	grant, ok, _ := r.MayCreateNamespaces(ctx, caller, tenant)
	return grant, ok
}

// Holdings is like Resolver.Holdings, without look-ups.
func (s *Snapshot) Holdings(caller *Caller, place Place) []Grant {
	ctx, r := s.resolverFor(caller)
	held, _ := r.Holdings(ctx, caller, place)
	return held
}

// PartOf is like Resolver.PartOf, without look-ups.
func (s *Snapshot) PartOf(caller *Caller) (tenants []*Tenant, projects []*Namespace) {
	ctx, r := s.resolverFor(caller)
	tenants, projects, _ = r.PartOf(ctx, caller)
	return tenants, projects
}
