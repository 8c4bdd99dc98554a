package tenancy

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// MayKnowOfTenant reports whether the caller may learn that a tenant exists. The system and the members may. So may
// whoever holds a grant in one of its namespaces, while the tenant is active.
func (r *Resolver) MayKnowOfTenant(ctx context.Context, caller *Caller, tenant *Tenant) (bool, error) {
	switch {
	case tenant == nil || tenant.IsSystem():
		return false, nil
	case caller.IsSystem() || r.IsMember(caller, tenant):
		return true, nil
	case tenant.Inactive() != nil:
		return false, nil
	}
	for _, err := range r.KnownNamespaces(ctx, caller, func(space string) bool { return space == tenant.Name }) {
		return err == nil, err
	}
	return false, nil
}

// KnownNamespaces yields the namespaces that a tenant caller may know of, as MayKnowOf defines it, in no fixed order.
// It looks only at the wanted spaces that could have given the caller a grant. If a look-up fails, the last pair has
// the error.
func (r *Resolver) KnownNamespaces(
	ctx context.Context, caller *Caller, isWanted func(space string) bool,
) iter.Seq2[*Namespace, error] {
	return func(yield func(*Namespace, error) bool) {
		if caller.Tenant == nil {
			return
		}
		for _, space := range r.spacesNaming(caller) {
			if !isWanted(space) {
				continue
			}
			for namespace := range r.NamespacesOf(space) {
				mayKnow, err := r.MayKnowOf(ctx, caller, r.PlaceOf(namespace.Name))
				if err != nil {
					yield(nil, err)
					return
				}
				if mayKnow && !yield(namespace, nil) {
					return
				}
			}
		}
	}
}

// spacesNaming returns the spaces in which an owner entry, a binding or an access rule could name the caller.
func (s *Snapshot) spacesNaming(caller *Caller) []string {
	spaces := slices.Collect(maps.Keys(s.tenantsNear(caller)))
	// A rule can name the caller as one of its own tenant's people, of a team's, or of any tenant's.
	names := []string{everyTenant}
	for tenant := range s.Memberships(caller) {
		names = append(names, tenant.Name)
	}
	for _, name := range names {
		for author := range s.access.authorsNaming.Get(name).Values() {
			spaces = append(spaces, s.spacesOpenedBy(author, name, caller)...)
		}
	}
	if slices.Contains(spaces, "*") {
		spaces = []string{v1alpha1.SystemTenant}
		for tenant := range s.Tenants() {
			spaces = append(spaces, tenant.Name)
		}
	}
	slices.Sort(spaces)
	return slices.Compact(spaces)
}

// spacesOpenedBy returns the space of each of an author's rules that names the caller in the given tenant.
func (s *Snapshot) spacesOpenedBy(author, tenant string, caller *Caller) (spaces []string) {
	for key := range caller.subjects() {
		key.tenant = tenant
		for _, policy := range s.access.bySubject.Get(authoredSubject{author, key}) {
			for _, line := range policy.lines[key] {
				spaces = append(spaces, line.Space)
			}
		}
	}
	return spaces
}
