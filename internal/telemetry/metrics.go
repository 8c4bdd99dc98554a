package telemetry

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tenantgate/tenantgate/cache"
)

// Metrics holds the series under /metrics. Only the label "tenant" has values that a user may have chosen, and their
// number is bounded.
type Metrics struct {
	registry *prometheus.Registry
	add      promauto.Factory

	reviews, tenantReviews *prometheus.CounterVec
	duration, upstreams    *prometheus.HistogramVec
	expiry, clientExpiry   *prometheus.GaugeVec
	dropped                prometheus.Counter

	mu sync.Mutex
	// labelled holds the tenants that have their own label value: the first maxTenantLabels that were seen.
	labelled map[string]bool
	// isFull is set when labelled has stopped changing, and so needs no lock.
	isFull atomic.Bool
}

// maxTenantLabels bounds the number of series. All later tenants share otherTenants, which is not a valid tenant name.
const (
	maxTenantLabels = 500
	otherTenants    = "_other"
)

// NewMetrics returns the series, in a registry of their own.
func NewMetrics() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	return &Metrics{
		registry: registry, add: add, labelled: map[string]bool{},
		reviews: add.NewCounterVec(prometheus.CounterOpts{
			Name: "tenantgate_reviews_total", Help: "Reviews answered, by route and result.",
		}, []string{"route", "result"}),
		tenantReviews: add.NewCounterVec(prometheus.CounterOpts{
			Name: "tenantgate_tenant_reviews_total",
			Help: "Reviews answered, by the caller's tenant, route and result.",
		}, []string{"tenant", "route", "result"}),
		duration: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "tenantgate_review_duration_seconds", Help: "Time from a review's headers to its reply.",
			Buckets: prometheus.ExponentialBuckets(0.000025, 4, 10),
		}, []string{"route"}),
		upstreams: add.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "tenantgate_upstream_duration_seconds",
			Help:    "Calls to identity providers, by the class of their status, or none.",
			Buckets: prometheus.ExponentialBuckets(0.005, 4, 6),
		}, []string{"provider", "status"}),
		expiry: add.NewGaugeVec(prometheus.GaugeOpts{
			Name: "tenantgate_certificate_expiry_timestamp_seconds",
			Help: "When the certificate in use from a file expires.",
		}, []string{"file"}),
		clientExpiry: add.NewGaugeVec(prometheus.GaugeOpts{
			Name: "tenantgate_client_certificate_expiry_timestamp_seconds",
			Help: "When the certificate expires that a caller of the webhooks last presented, by its common name.",
		}, []string{"name"}),
		dropped: add.NewCounter(prometheus.CounterOpts{
			Name: "tenantgate_decision_log_dropped_total", Help: "Decisions that the log's sink did not take.",
		}),
	}
}

// Handler serves the series to Prometheus.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// SetExpiry records when the certificate in a file expires.
func (m *Metrics) SetExpiry(file string, at time.Time) {
	m.expiry.WithLabelValues(file).Set(float64(at.Unix()))
}

// SetClientExpiry records when the certificate of a caller, such as the API server, expires.
func (m *Metrics) SetClientExpiry(name string, at time.Time) {
	m.clientExpiry.WithLabelValues(strings.ToValidUTF8(name, "?")).Set(float64(at.Unix()))
}

// ObserveUpstream records one call. status is 0 if there was no reply.
func (m *Metrics) ObserveUpstream(provider string, status int, took time.Duration) {
	class := "none"
	if status > 0 {
		class = fmt.Sprint(status/100, "xx")
	}
	m.upstreams.WithLabelValues(provider, class).Observe(took.Seconds())
}

// ExportGauge adds a gauge whose value is read at each scrape.
func (m *Metrics) ExportGauge(name, help string, value func() float64) {
	m.add.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, value)
}

// ExportCache adds a cache's hits and misses.
func (m *Metrics) ExportCache(name string, stats func() cache.Stats) {
	for result, value := range map[string]func() float64{
		"hit":  func() float64 { return float64(stats().Hits) },
		"miss": func() float64 { return float64(stats().Misses) },
	} {
		m.add.NewCounterFunc(prometheus.CounterOpts{
			Name: "tenantgate_cache_requests_total", Help: "Requests to a cache, by result.",
			ConstLabels: prometheus.Labels{"cache": name, "result": result},
		}, value)
	}
}

// Route holds the series of one route, so that a review does not have to look them up.
type Route struct {
	metrics  *Metrics
	path     string
	results  [len(resultNames)]prometheus.Counter
	duration prometheus.Observer
	byLabel  [len(resultNames)]sync.Map // the tenant's label -> prometheus.Counter
}

// Route adds the series of a path.
func (m *Metrics) Route(path string) *Route {
	series := &Route{metrics: m, path: path, duration: m.duration.WithLabelValues(path)}
	for i, name := range resultNames {
		series.results[i] = m.reviews.WithLabelValues(path, name)
	}
	return series
}

// Measure counts and times the requests that serve answers.
func (s *Route) Measure(serve func(http.ResponseWriter, *http.Request) Result) http.HandlerFunc {
	return func(out http.ResponseWriter, in *http.Request) {
		start := time.Now()
		s.results[serve(out, in)].Inc()
		s.duration.Observe(time.Since(start).Seconds())
	}
}

// CountFor counts a review for the caller's tenant, if it has one.
func (s *Route) CountFor(tenant string, result Result) {
	if tenant == "" {
		return
	}
	label := tenant
	stored, isKnown := s.byLabel[result].Load(label)
	if !isKnown {
		label = s.metrics.labelOf(tenant)
		stored, _ = s.byLabel[result].Load(label)
	}
	counter, ok := stored.(prometheus.Counter)
	if !ok {
		counter = s.metrics.tenantReviews.WithLabelValues(label, s.path, result.String())
		s.byLabel[result].Store(label, counter)
	}
	counter.Inc()
}

func (m *Metrics) labelOf(tenant string) string {
	if !m.isFull.Load() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if len(m.labelled) < maxTenantLabels {
			m.labelled[tenant] = true
		}
		m.isFull.Store(len(m.labelled) == maxTenantLabels)
	}
	if !m.labelled[tenant] {
		return otherTenants
	}
	return tenant
}
