package state

import (
	"context"
	"slices"
	"sync"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// Feed notifies followers when the namespaces, members or policies of a tenant may have changed. A change costs work
// only for the followers of the affected tenants. A follower of the system tenant is notified about all tenants.
type Feed struct {
	mu        sync.Mutex
	followers map[string]map[*Follower]struct{}
}

// Follower receives the notifications for some tenants. It is not safe for concurrent use.
type Follower struct {
	// Changed holds a value if anything has changed since the last receive.
	Changed chan struct{}

	feed    *Feed
	tenants []string
}

// Feed returns a Feed that works until ctx ends.
func (s *Store) Feed(ctx context.Context) *Feed {
	f := &Feed{followers: map[string]map[*Follower]struct{}{}}
	s.Watch(ctx, f.pass)
	return f
}

// NewFollower returns a Follower that follows no tenant yet.
func (f *Feed) NewFollower() *Follower { return &Follower{Changed: make(chan struct{}, 1), feed: f} }

// Follow replaces the set of followed tenants. Call it with none to release the Follower. Adding a tenant signals
// Changed, because that tenant may have changed before this call.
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
	before, after := affectedTenants(change.Before, change.Key), affectedTenants(change.After, change.Key)
	for _, tenant := range append(before, after...) {
		for follower := range f.followers[tenant] {
			follower.wake()
		}
	}
}

// affectedTenants returns the tenant that an object belongs to, and the tenants whose users the object can give access.
func affectedTenants(snapshot *tenancy.Snapshot, key Key) []string {
	var place tenancy.Place
	var owners []v1alpha1.Subject
	switch key.Kind {
	case BindingKind, PolicyKind, RegoKind, TemplateKind:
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
	tenants := []string{v1alpha1.SystemTenant, place.Tenant.Name, place.Tenant.MembersFrom()}
	for _, owner := range owners {
		tenants = append(tenants, owner.Tenant)
	}
	return tenants
}
