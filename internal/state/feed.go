package state

import (
	"context"
	"slices"
	"sync"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// Feed tells those who follow some tenants that their namespaces or people may have changed.
// A change costs work only for its own followers. Whoever follows the system hears of all.
type Feed struct {
	mu        sync.Mutex
	followers map[string]map[*Follower]struct{}
}

// Follower belongs to one goroutine.
type Follower struct {
	// Changed has a value if anything has changed since it was last emptied.
	Changed chan struct{}

	feed    *Feed
	tenants []string
}

// Feed returns one that lasts until ctx ends.
func (s *Store) Feed(ctx context.Context) *Feed {
	f := &Feed{followers: map[string]map[*Follower]struct{}{}}
	s.Watch(ctx, f.pass)
	return f
}

// NewFollower follows nothing yet.
func (f *Feed) NewFollower() *Follower { return &Follower{Changed: make(chan struct{}, 1), feed: f} }

// Follow replaces the tenants that are followed; end with none. A new one counts as changed, since it may have.
func (f *Follower) Follow(tenants ...string) {
	f.feed.mu.Lock()
	defer f.feed.mu.Unlock()
	followers := f.feed.followers
	isNew := func(tenant string) bool { _, followed := followers[tenant][f]; return !followed }
	if slices.ContainsFunc(tenants, isNew) {
		f.wake()
	}
	for _, tenant := range f.tenants {
		delete(followers[tenant], f)
		if len(followers[tenant]) == 0 {
			delete(followers, tenant)
		}
	}
	for _, tenant := range tenants {
		if followers[tenant] == nil {
			followers[tenant] = map[*Follower]struct{}{}
		}
		followers[tenant][f] = struct{}{}
	}
	f.tenants = tenants
}

func (f *Follower) wake() {
	select {
	case f.Changed <- struct{}{}:
	default:
	}
}

func (f *Feed) pass(change Change) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.followers) == 0 {
		return
	}
	for _, tenant := range append(concerned(change.Before, change.Key), concerned(change.After, change.Key)...) {
		for follower := range f.followers[tenant] {
			follower.wake()
		}
	}
}

// concerned returns the tenant that an object belongs to, and those whose people it could bring into that tenant.
func concerned(snapshot *tenancy.Snapshot, key Key) []string {
	var place tenancy.Place
	var owners []v1alpha1.Subject
	switch key.Kind {
	case BindingKind:
		place = snapshot.PlaceOf(key.Namespace)
	case NamespaceKind:
		if place = snapshot.PlaceOf(key.Name); place.Namespace != nil {
			owners = place.Namespace.Owners()
		}
	case TenantKind:
		if place.Tenant = snapshot.Tenant(key.Name); place.Tenant != nil {
			owners = place.Tenant.Spec.Owners
		}
	}
	if place.Tenant == nil {
		return nil
	}
	tenants := []string{v1alpha1.SystemTenant, place.Tenant.Name, place.Tenant.CreatorTenant()}
	for _, owner := range owners {
		tenants = append(tenants, owner.Tenant)
	}
	return tenants
}
