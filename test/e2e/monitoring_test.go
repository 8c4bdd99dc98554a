//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tenantgate/tenantgate/test/stack"
)

// TestAlertsFireInPrometheus scrapes as the chart's PodMonitor says, and loads the alerts with shorter waits.
func TestAlertsFireInPrometheus(t *testing.T) {
	firesOnly := func(target, alert string) func(*testing.T) {
		return func(t *testing.T) {
			address := startPrometheus(t, target)
			soon(t, func() error {
				firing := query(address, `ALERTS{alertstate="firing", severity="critical"}`)
				expiries := query(address, "tenantgate_client_certificate_expiry_timestamp_seconds > time()")
				if strings.Join(firing, " ") != alert || alert == "" && len(expiries) == 0 {
					return fmt.Errorf("these alerts fire: %q; there are %d expiry times", firing, len(expiries))
				}
				return nil
			})
		}
	}
	sideBySide(t, map[string]func(*testing.T){
		"a live target": firesOnly(lab.Gate.OpsAddress(), ""),
		"a dead target": firesOnly(stack.FreeAddress(), "TenantgateDown"),
		"no target":     firesOnly("", "TenantgateMissing"),
	})
}

func startPrometheus(t *testing.T, target string) (address string) {
	dir, address, targets := t.TempDir(), stack.FreeAddress(), "[]"
	host, port, _ := net.SplitHostPort(target)
	if target == "" {
		port = "8444"
	} else {
		targets = `[{targets: [replaced], labels: {__meta_kubernetes_pod_ip: "` + host + `"}}]`
	}
	chart := objectsOf(t,
		must(runHelm(t, "template", "{podMonitor: {enabled: true}, ops: {host: 0.0.0.0, port: "+port+"}}"))(t))
	endpoints, _, _ := unstructured.NestedSlice(chart["PodMonitor/tenantgate"].Object, "spec", "podMetricsEndpoints")
	endpoint, _ := endpoints[0].(map[string]any)
	relabelings := strings.NewReplacer("sourceLabels", "source_labels", "targetLabel", "target_label").
		Replace(string(must(json.Marshal(endpoint["relabelings"]))(t)))
	writeFile(t, dir, "alerts.yaml",
		strings.ReplaceAll(string(must(os.ReadFile("../../deploy/monitoring/alerts.yaml"))(t)), "for: 1m", "for: 2s"))
	config := writeFile(t, dir, "config.yaml", `{global: {scrape_interval: 1s, evaluation_interval: 1s},
 rule_files: [alerts.yaml],
 scrape_configs: [{job_name: pods, static_configs: `+targets+`, relabel_configs: `+relabelings+`}]}`)
	prometheus := lab.Listener(uniqueName(), address, "prometheus", "--config.file="+config,
		"--storage.tsdb.path="+dir+"/data", "--web.listen-address="+address)
	t.Cleanup(prometheus.Kill)
	ok(t, prometheus.Up(t.Context()))
	return address
}

// query returns the alert name of each series in the result.
func query(address, expression string) (names []string) {
	response, err := http.PostForm("http://"+address+"/api/v1/query", map[string][]string{"query": {expression}})
	if err != nil {
		return []string{err.Error()}
	}
	defer func() { _ = response.Body.Close() }()
	var reply struct {
		Data struct {
			Result []struct{ Metric struct{ Alertname string } }
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return []string{err.Error()}
	}
	for _, series := range reply.Data.Result {
		names = append(names, series.Metric.Alertname)
	}
	slices.Sort(names)
	return names
}
