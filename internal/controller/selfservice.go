package controller

import (
	"maps"
	"sync"

	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// selfService makes each user's limit exact. Admission cannot: its replicas do not know of each other's answers.
type selfService struct {
	mu sync.Mutex
	// started has the tenants that the snapshot may still show as pending.
	started map[string]bool
}

func (s *selfService) mayStart(store *state.Store, tenant *tenancy.Tenant) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	snapshot, err := store.Snapshot()
	if err != nil {
		return false
	}
	maps.DeleteFunc(s.started, func(name string, _ bool) bool {
		known := snapshot.Tenant(name)
		return known == nil || !known.Pending
	})
	others := 0
	for other := range snapshot.CreatedBy(*tenant.Spec.Creator) {
		if other.Name != tenant.Name && (!other.Pending || s.started[other.Name]) {
			others++
		}
	}
	if others >= snapshot.SelfService() {
		return false
	}
	if s.started == nil {
		s.started = map[string]bool{}
	}
	s.started[tenant.Name] = true
	return true
}
