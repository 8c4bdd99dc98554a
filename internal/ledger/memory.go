package ledger

import (
	"context"
	"strconv"
	"sync"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/internal/kube"
)

// memory is the storage of a replica that has no cluster.
type memory struct {
	mu      sync.Mutex
	ledgers map[string]stored
	writes  int
}

func (m *memory) read(_ context.Context, tenant string) (stored, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if ledger, ok := m.ledgers[tenant]; ok {
		return stored{ledger.Clone(), ledger.version}, nil
	}
	return stored{Ledger: &quota.Ledger{}}, nil
}

func (m *memory) compareAndSwap(_ context.Context, tenant string, ledger stored) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ledgers[tenant].version != ledger.version {
		return "", kube.ErrConflict
	}
	m.writes++
	m.ledgers[tenant] = stored{ledger.Clone(), strconv.Itoa(m.writes)}
	return m.ledgers[tenant].version, nil
}

func (m *memory) remove(_ context.Context, tenant string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.ledgers, tenant)
	return nil
}
