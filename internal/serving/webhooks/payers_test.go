package webhooks_test

import (
	"strings"
	"testing"
	"time"

	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/internal/serving/webhooks"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func TestOnlyTheSpentTenantsReviewsAreRefused(t *testing.T) {
	const spent = `has spent its share of time for reviews`
	meter := budget.NewMeter(budget.Share{Name: "reviews", Burst: 1000, PerSecond: func(string) time.Duration {
		return time.Second
	}})
	meter.Charge("acme", time.Hour)
	w := newWebhooks(t)
	w.Accounts = webhooks.Accounts{
		Turns: budget.NewTurns(meter, 1), Snapshot: testworld.New(t, tenancy.Options{}).Snapshot,
	}
	const asAlice, asSystem = `"alice","groups":["tenant:acme"]`, `"system:kube-controller-manager"`
	newPod := edit(admit, `{"resource":"namespaces"}`, `{"resource":"pods"},"namespace":"acme-web"`, asAlice, asSystem)
	for _, c := range []struct{ path, body, want string }{
		{"/authorize", access, spent},
		{"/validate", admit, `"code":429`},
		{"/mutate", admit, spent},
		{"/validate", newPod, spent}, // a controller works for the namespace's tenant
		{"/validate", edit(newPod, "CREATE", "DELETE"), `"allowed":true`},
		{"/validate", edit(newPod, "acme-web", "globex-web"), `"allowed":true`},
		{"/authorize", edit(access, "acme", "globex"), `"allowed":true`},
		{"/authorize", edit(access, asAlice, `"ops","groups":["tenant:system"]`), `"allowed":true`},
		{"/authenticate", token, `"authenticated":true`},
	} {
		if got := post(w, c.path, strings.NewReader(c.body)).Body.String(); !strings.Contains(got, c.want) {
			t.Errorf("%s %s:\n got %s\nwant %s", c.path, c.body, got, c.want)
		}
	}
	for body, wantWait := range map[string]bool{admit: true, newPod: false} {
		got := post(w, "/validate", strings.NewReader(body)).Body.String()
		if strings.Contains(got, "retryAfterSeconds") != wantWait {
			t.Errorf("only a tenant's own caller is told to wait, but %s got %s", body, got)
		}
	}
}
