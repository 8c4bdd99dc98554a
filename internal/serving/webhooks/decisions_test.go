package webhooks_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/tenantgate/tenantgate/internal/serving/listen"
	"github.com/tenantgate/tenantgate/internal/serving/webhooks"
	"github.com/tenantgate/tenantgate/internal/telemetry"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// logged sends reviews as path and body in turn, and returns the decision log.
func logged(t *testing.T, w *webhooks.Webhooks, verbosity telemetry.Verbosity, reviews ...string) string {
	t.Helper()
	var lines strings.Builder
	w.Decisions = telemetry.NewDecisionLog(&lines, verbosity, w.Metrics, slog.New(slog.DiscardHandler))
	for review := range slices.Chunk(reviews, 2) {
		post(w, review[0], strings.NewReader(review[1]))
	}
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_ = w.Decisions.Run(ctx)
	})
	return lines.String()
}

func TestDecisionLog(t *testing.T) {
	reviews := []string{
		"/authenticate", token, "/authorize", access, "/authorize", edit(access, "acme-web", `x\n\"y`), "/validate",
		admit,
	}
	refusals := logged(t, newWebhooks(t), telemetry.LogRefusals, reviews...)
	all := logged(t, newWebhooks(t), telemetry.LogAll, reviews...)
	if strings.Count(refusals, "\n") != 2 || strings.Count(all, "\n") != 4 || strings.Contains(all, "s3cret") ||
		logged(t, newWebhooks(t), telemetry.LogNone, reviews...) != "" {
		t.Errorf("got:\n%s\nand:\n%s", refusals, all)
	}
	for _, want := range []string{
		`"user":"alice","tenant":"acme","verb":"list","resource":"pods","namespace":"acme-web","space":"acme",` +
			`"result":"allowed","step":"own space","rule":"ownership of Tenant \"acme\""`,
		`"result":"denied","step":"ownership","code":"TenantLabelMissing",` +
			`"reason":"namespace \"acme-new\" needs the label`, `"durationMicros":`,
	} {
		if !strings.Contains(all, want) {
			t.Errorf("want %s in:\n%s", want, all)
		}
	}
}

func TestAStuckLogBlocksNoReview(t *testing.T) {
	w := newWebhooks(t)
	w.Decisions = telemetry.NewDecisionLog(nil, telemetry.LogAll, w.Metrics, nil) // nobody takes from it
	handler, metrics := w.Handler(), httptest.NewRecorder()
	for range 4100 {
		handler.ServeHTTP(httptest.NewRecorder(),
			httptest.NewRequest(http.MethodPost, "/authorize", strings.NewReader(access)))
	}
	listen.OpsHandler(w.Loaded, w.Metrics).ServeHTTP(metrics, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	if !strings.Contains(metrics.Body.String(), "tenantgate_decision_log_dropped_total 4\n") {
		t.Error("the drops are not counted")
	}
}

func TestAuditModeChangesNoOutcome(t *testing.T) {
	w := newWebhooks(t)
	w.AuditOnly = true
	for _, loaded := range []error{nil, tenancy.ErrNotLoaded} {
		w.Loaded = func() error { return loaded }
		for _, c := range []struct{ path, body, want string }{
			{"/authorize", access, `"status":{"allowed":false,"reason":"tenantgate is in audit mode`},
			{
				"/authorize", edit(access, "acme-web", "default"),
				`"status":{"allowed":false,"reason":"tenantgate is in audit mode`,
			},
			{"/validate", edit(admit, "acme-new", "other"), `"allowed":true,"auditAnnotations":{"would-refuse":`},
			{"/mutate", admit, `"allowed":true`},
		} {
			if got := post(w, c.path, strings.NewReader(c.body)).Body.String(); !strings.Contains(got, c.want) ||
				strings.Contains(got, "patch") {
				t.Errorf("%s: got %s", c.path, got)
			}
		}
	}
	w.Loaded = func() error { return nil }
	// The first would have been given its label.
	if got := logged(t, w, telemetry.LogRefusals, "/validate", admit, "/validate",
		edit(admit, "acme-new", "other")); strings.Count(got, `"result":"denied"`) != 1 {
		t.Errorf("got %s", got)
	}
}
