package controller

import (
	"maps"
	"sync"

	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// selfService enforces the limit on the Tenants that one user may create. Admission cannot enforce it exactly, because
// a replica does not know what the others have just admitted.
type selfService struct {
	mu sync.Mutex
	// activated holds the tenants that were activated, but that the snapshot may still show as pending.
	activated map[string]bool
}

// mayActivate reports whether a pending tenant is within its creator's limit. If so, it counts from now on.
func (s *selfService) mayActivate(store *state.Store, tenant *tenancy.Tenant) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	snapshot, err := store.Snapshot()
	if err != nil {
		return false
	}
	maps.DeleteFunc(s.activated, func(name string, _ bool) bool {
		known := snapshot.Tenant(name)
		return known == nil || !known.Pending
	})
	others := 0
	for other := range snapshot.CreatedBy(*tenant.Spec.Creator) {
		if other.Name != tenant.Name && (!other.Pending || s.activated[other.Name]) {
			others++
		}
	}
	if others >= snapshot.SelfService() {
		return false
	}
	if s.activated == nil {
		s.activated = map[string]bool{}
	}
	s.activated[tenant.Name] = true
	return true
}
