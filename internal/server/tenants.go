package server

import (
	"maps"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tenantgate/tenantgate/internal/ledger"
)

// maxTenantLabels bounds the series. The label of the rest is no tenant's name.
const (
	maxTenantLabels = 500
	otherTenants    = "_other"
)

// tenantLabels gives a label of their own to the first tenants that it is asked about.
type tenantLabels struct {
	mu    sync.RWMutex
	known map[string]bool
}

func (t *tenantLabels) of(tenant string) string {
	t.mu.RLock()
	known, full := t.known[tenant], len(t.known) >= maxTenantLabels
	t.mu.RUnlock()
	if !known && !full {
		t.mu.Lock()
		defer t.mu.Unlock()
		if known = len(t.known) < maxTenantLabels; known {
			t.known[tenant] = true
		}
	}
	if known {
		return tenant
	}
	return otherTenants
}

func (m *Metrics) countFor(tenant, route string, result result) {
	if tenant != "" {
		m.tenantReviews.WithLabelValues(m.tenants.of(tenant), route, string(result)).Inc()
	}
}

var (
	quotaUsed   = prometheus.NewDesc("tenantgate_quota_used", "Settled usage. Only the leader has it.", []string{"tenant", "resource"}, nil)
	quotaLimit  = prometheus.NewDesc("tenantgate_quota_limit", "A tenant's quota. Only the leader has it.", []string{"tenant", "resource"}, nil)
	ledgerWrite = prometheus.NewDesc("tenantgate_ledger_writes_total", "Attempts to write a quota ledger.", nil, nil)
)

// ExportQuota adds the ledgers' series. Tenants past the bound are left out, since their sum would mean nothing.
func (m *Metrics) ExportQuota(ledgers *ledger.Ledgers) {
	m.registry.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		out <- prometheus.MustNewConstMetric(ledgerWrite, prometheus.CounterValue, float64(ledgers.Writes()))
		usage := ledgers.Usage()
		for _, tenant := range slices.Sorted(maps.Keys(usage))[:min(len(usage), maxTenantLabels)] {
			for name, used := range usage[tenant].Used {
				limit := usage[tenant].Limit[name]
				out <- prometheus.MustNewConstMetric(quotaUsed, prometheus.GaugeValue, used.AsApproximateFloat64(), tenant, string(name))
				out <- prometheus.MustNewConstMetric(quotaLimit, prometheus.GaugeValue, limit.AsApproximateFloat64(), tenant, string(name))
			}
		}
	}))
}
