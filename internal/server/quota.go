package server

import (
	"maps"
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tenantgate/tenantgate/internal/ledger"
)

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
		for _, tenant := range slices.Sorted(maps.Keys(usage)) {
			for name, used := range usage[tenant].Used {
				limit := usage[tenant].Limit[name]
				out <- prometheus.MustNewConstMetric(quotaUsed, prometheus.GaugeValue, used.AsApproximateFloat64(), tenant, string(name))
				out <- prometheus.MustNewConstMetric(quotaLimit, prometheus.GaugeValue, limit.AsApproximateFloat64(), tenant, string(name))
			}
		}
	}))
}
