package telemetry

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
)

// GatewayMetrics holds the gateway's series.
type GatewayMetrics struct {
	metrics          *Metrics
	requests, closed *prometheus.CounterVec
}

// Gateway adds the gateway's series.
func (m *Metrics) Gateway() *GatewayMetrics {
	return &GatewayMetrics{
		metrics: m,
		requests: m.add.NewCounterVec(prometheus.CounterOpts{
			Name: "tenantgate_gateway_requests_total",
			Help: "Requests that the gateway has finished, by how it handled them and by status code.",
		}, []string{"handling", "code"}),
		closed: m.add.NewCounterVec(prometheus.CounterOpts{
			Name: "tenantgate_gateway_closed_streams_total", Help: "Streams that the gateway has closed, by cause.",
		}, []string{"cause"}),
	}
}

// CountRequest counts a finished request.
func (g *GatewayMetrics) CountRequest(handling string, code int) {
	g.requests.WithLabelValues(handling, strconv.Itoa(code)).Inc()
}

// CountClosed counts a stream that the gateway has closed.
func (g *GatewayMetrics) CountClosed(cause string) { g.closed.WithLabelValues(cause).Inc() }

// ExportOpen adds the gauges of what is open now.
func (g *GatewayMetrics) ExportOpen(streams, upstreamWatches func() int) {
	g.metrics.ExportGauge("tenantgate_gateway_open_streams", "Tenants' open watches, shells and logs.",
		func() float64 { return float64(streams()) })
	g.metrics.ExportGauge("tenantgate_gateway_upstream_watches", "Watches that the gateway shares among its clients.",
		func() float64 { return float64(upstreamWatches()) })
}
