package server

import (
	"fmt"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Metrics are the series under /metrics. No label holds text that a tenant chose.
type Metrics struct {
	registry *prometheus.Registry
	reviews  *prometheus.CounterVec
	duration *prometheus.HistogramVec

	expiry        *prometheus.GaugeVec
	tenantReviews *prometheus.CounterVec
	tenants       tenantLabels
}

// NewMetrics returns the series, in a registry of their own.
func NewMetrics() *Metrics {
	m := &Metrics{
		registry: prometheus.NewRegistry(),
		reviews: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "tenantgate_reviews_total", Help: "Reviews answered, by route and result.",
		}, []string{"route", "result"}),
		expiry: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "tenantgate_certificate_expiry_timestamp_seconds", Help: "When the certificate in use from a file expires.",
		}, []string{"file"}),
		tenants: tenantLabels{known: map[string]bool{}},
		tenantReviews: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "tenantgate_tenant_reviews_total", Help: "Reviews answered, by the caller's tenant, route and result.",
		}, []string{"tenant", "route", "result"}),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "tenantgate_review_duration_seconds", Help: "Time from a review's headers to its reply.",
			Buckets: prometheus.ExponentialBuckets(0.0001, 4, 9),
		}, []string{"route"}),
	}
	m.registry.MustRegister(m.reviews, m.tenantReviews, m.duration, m.expiry, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

func (m *Metrics) expires(file string, at time.Time) {
	m.expiry.WithLabelValues(file).Set(float64(at.Unix()))
}

func (m *Metrics) measure(route string, serve func(http.ResponseWriter, *http.Request) result) http.HandlerFunc {
	duration := m.duration.WithLabelValues(route)
	return func(out http.ResponseWriter, in *http.Request) {
		start := time.Now()
		m.reviews.WithLabelValues(route, string(serve(out, in))).Inc()
		duration.Observe(time.Since(start).Seconds())
	}
}

// OpsHandler returns the routes of the plain HTTP listener. /livez does not
// depend on ready: a restart would not bring the API server back.
func OpsHandler(ready func() error, metrics *Metrics) http.Handler {
	router := chi.NewRouter()
	router.Get("/livez", probe(func() error { return nil }))
	router.Get("/readyz", probe(ready))
	router.Method(http.MethodGet, "/metrics", promhttp.HandlerFor(metrics.registry, promhttp.HandlerOpts{}))
	return router
}

func probe(check func() error) http.HandlerFunc {
	return func(out http.ResponseWriter, _ *http.Request) {
		if err := check(); err != nil {
			http.Error(out, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(out, "ok")
	}
}
