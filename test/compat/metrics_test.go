package compat

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	typeLine  = regexp.MustCompile(`^# TYPE (tenantgate_\w+) (\w+)`)
	labelPair = regexp.MustCompile(`(\w+)="((?:[^"\\]|\\.)*)"`)
)

// These metrics have all their series from the start, so the values of their labels can be compared too.
var fixedSeries = []string{"tenantgate_reviews_total", "tenantgate_cache_requests_total"}

// metricsIn returns tenantgate's own metrics on a /metrics page, with their types and the names of their labels.
func metricsIn(page string) surface {
	metrics := surface{}
	var name, kind string
	for line := range strings.Lines(page) {
		if header := typeLine.FindStringSubmatch(line); header != nil {
			name, kind = header[1], header[2]
		}
		if name == "" || !strings.HasPrefix(line, name) {
			continue
		}
		var labels []string
		for _, pair := range labelPair.FindAllStringSubmatch(line, -1) {
			labels = append(labels, pair[1])
		}
		// The last line of a histogram is its count, which has no label "le".
		metrics[name] = element{Shape: kind + "{" + strings.Join(labels, ",") + "}"}
		if slices.Contains(fixedSeries, name) {
			metrics[line[:strings.LastIndex(line, " ")]] = element{}
		}
	}
	return metrics
}

func TestMetricBreaks(t *testing.T) {
	const before = `# TYPE go_threads gauge
go_threads 8
# TYPE tenantgate_ready gauge
tenantgate_ready 1
# TYPE tenantgate_reviews_total counter
tenantgate_reviews_total{result="allowed"} 3
tenantgate_reviews_total{result="denied"} 0
# TYPE tenantgate_wait_seconds histogram
tenantgate_wait_seconds_bucket{file="a \"b\"",le="+Inf"} 1
tenantgate_wait_seconds_count{file="a \"b\""} 1
`
	for _, test := range []struct {
		from, to string
		want     []string
	}{
		{"go_threads", "go_other", nil},
		{"} 3", "} 4", nil},
		{"_ready", "_up", []string{"tenantgate_ready was removed"}},
		{"ready gauge", "ready counter", []string{`tenantgate_ready changed from "gauge{}" to "counter{}"`}},
		{"denied", "refused", []string{`tenantgate_reviews_total{result="denied"} was removed`}},
		{"file=", "path=", []string{`tenantgate_wait_seconds changed from "histogram{file}" to "histogram{path}"`}},
	} {
		t.Run(test.from+" to "+test.to, func(t *testing.T) {
			wantBreaks(t, metricsIn(before), metricsIn(strings.ReplaceAll(before, test.from, test.to)), test.want...)
		})
	}
}
