package telemetry

import (
	"iter"

	"github.com/prometheus/client_golang/prometheus"
)

var (
	quotaUsed = prometheus.NewDesc("tenantgate_quota_used", "Settled usage. Only the leader has it.",
		[]string{"tenant", "resource"}, nil)
	quotaLimit = prometheus.NewDesc("tenantgate_quota_limit", "A tenant's quota. Only the leader has it.",
		[]string{"tenant", "resource"}, nil)
	ledgerWrite = prometheus.NewDesc("tenantgate_ledger_writes_total", "Attempts to write a quota ledger.", nil, nil)
)

// QuotaSample is a tenant's usage and limit for one resource name in its quota.
type QuotaSample struct {
	Tenant, Resource string
	Used, Limit      float64
}

// ExportQuota adds the ledgers' series. Both arguments are read at each scrape.
func (m *Metrics) ExportQuota(writes func() uint64, samples iter.Seq[QuotaSample]) {
	m.registry.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		out <- prometheus.MustNewConstMetric(ledgerWrite, prometheus.CounterValue, float64(writes()))
		for s := range samples {
			out <- prometheus.MustNewConstMetric(quotaUsed, prometheus.GaugeValue, s.Used, s.Tenant, s.Resource)
			out <- prometheus.MustNewConstMetric(quotaLimit, prometheus.GaugeValue, s.Limit, s.Tenant, s.Resource)
		}
	}))
}
