package insights_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/internal/inspect"
	"github.com/tenantgate/tenantgate/internal/serving/insights"
	"github.com/tenantgate/tenantgate/internal/telemetry"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

type source struct{ *testworld.World }

func (source) EachObject(
	context.Context, string, func(schema.GroupResource) bool, func(string, *unstructured.Unstructured) error,
) error {
	return nil
}

const operator = "ops@system"

func newAnswerer(t *testing.T) *insights.Answerer {
	world := testworld.New(t, tenancy.Options{},
		testworld.Policy("tenant-acme", "shared", `tenant: globex, user: gus, namespace: acme-web, clusterRole: view`),
		testworld.Policy("tenantgate-system", "auditors",
			`tenant: globex, user: auditor, space: "*", namespace: "*", clusterRole: view`))
	return insights.New(insights.Options{Source: source{world}, Refusals: insights.NewRefusals("replica", false)})
}

// ask returns the answer as JSON, or the error's text.
func ask(t *testing.T, a *insights.Answerer, who, address string) string {
	t.Helper()
	parsed, parseErr := url.Parse(address)
	view, err := tenancy.NewResolver(t.Context(), a.Source, testworld.User(who), "", false)
	if err = errors.Join(parseErr, err); err != nil {
		t.Fatal(err)
	}
	report, err := a.Answer(t.Context(), &insights.Question{
		Name: parsed.Path, Query: parsed.Query(), View: &view, ShowsSharesOf: func(string) bool { return true },
		Check: func(ctx context.Context, request authorizer.AttributesRecord) error {
			if e, err := inspect.Explain(ctx, a.Source, request); err != nil || !e.Allowed {
				return errors.Join(errors.New("refused"), err)
			}
			return nil
		},
	})
	if err != nil {
		return err.Error()
	}
	encoded, _ := json.Marshal(report)
	return string(encoded)
}

const inWeb = "?organization=acme&project=acme-web&verb=list&resource=pods"

func TestWhoLearnsWhat(t *testing.T) {
	a := newAnswerer(t)
	for _, c := range []struct{ who, address, want, wantNot string }{
		{"gus@globex", "self", `"name":"acme","title":"acme","standing":"guest"`, "acme-labs"},
		{"pat@paused", "self", "suspended", `"name"`},
		{"pat@paused", "organization?organization=paused", "suspended", "paused-web"},
		{"nobody", "organization?organization=acme", "tenant", "acme-web"},
		{"gus@globex", "organization?organization=acme", "acme-web", "acme-data"},
		{"bob@acme", "organization?organization=acme", `"createProjects":false`, "true"},
		{"dora@acme", "organization?organization=acme&project=acme-data", `"editOwners":true`, `"editTenant":true`},

		{"alice@acme", "explain" + inWeb + "&user=gus&of=globex", "tenant-acme/shared", "position"},
		{"alice@acme", "explain" + inWeb + "&user=bob", "own space", `"allowed":true`},
		{"bob@acme", "explain" + inWeb, "NoGrant", `"allowed":true`},
		{"bob@acme", "explain" + inWeb + "&user=alice", "only an owner", "allowed"},
		{"dora@acme", "explain" + inWeb + "&group=devs", "only an owner", "allowed"},
		{"alice@acme", "explain?organization=acme&project=globex-web&verb=get&resource=pods", "choose one", "globex"},
		{"alice@acme", "explain?organization=acme&project=acme-web&verb=get&resource=tenants", "inside", "{"},
		{operator, "explain" + inWeb + "&user=auditor&of=globex", "auditors", "position"},

		{"alice@acme", "who-can" + inWeb, `"name":"gus"`, "auditor"},
		{"alice@acme", "who-can" + inWeb, `"name":"alice"`, "ops"},
		{"gus@globex", "who-can" + inWeb, "only an owner", "alice"},
		{operator, "who-can" + inWeb, `"name":"ops"`, "hasMore"},

		{operator, "tenants?health=suspended", `"name":"paused"`, `"name":"acme"`},
		{operator, "tenants?q=LENA&page=7", `"name":"acme-labs"`, `"name":"acme"`},
		{"alice@acme", "tenants", "only the cluster's operators", "globex"},
		{"alice@acme", "audit", "only the cluster's operators", "items"},
		{"intern@system", "tenants", "refused", "globex"},
		{"intern@system", "organization?organization=acme", "refused", "acme-web"},
		{"intern@system", "refusals", "refused", "replica"},
	} {
		if got := ask(t, a, c.who, c.address); !strings.Contains(got, c.want) || strings.Contains(got, c.wantNot) {
			t.Errorf("%s asks %s: want %s and no %s in\n%s", c.who, c.address, c.want, c.wantNot, got)
		}
	}
}

func TestAnOwnerCannotProbeOtherTenants(t *testing.T) {
	a := newAnswerer(t)
	want := ask(t, a, "alice@acme", "explain"+inWeb+"&user=X&of=nowhere")
	for _, c := range [][2]string{
		{"bob", "globex"}, {"auditor", "globex"}, {"pat", "paused"}, {"ops", "system"},
		{"system:serviceaccount:globex-web:default", ""}, {"system:serviceaccount:kube-system:default", ""},
	} {
		got := ask(t, a, "alice@acme", "explain"+inWeb+"&user="+c[0]+"&of="+c[1])
		if got = strings.Replace(got, `"`+c[0]+`"`, `"X"`, 1); got != want {
			t.Errorf("%s:\n got %s\nwant %s", c, got, want)
		}
	}
	if bob := ask(t, a, "alice@acme", "explain"+inWeb+"&user=bob"); strings.Replace(bob, "bob", "ops", 1) !=
		ask(t, a, "alice@acme", "explain"+inWeb+"&user=ops") {
		t.Errorf("an operator's name gets another answer than %s", bob)
	}
	missing := ask(t, a, "alice@acme", "organization?organization=nowhere")
	for _, name := range []string{"globex", "paused", "system"} {
		if got := ask(
			t,
			a,
			"alice@acme",
			"organization?organization="+name,
		); got != strings.ReplaceAll(
			missing,
			"nowhere",
			name,
		) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	a := newAnswerer(t)
	note := func(who, space, code, name string) {
		user, tenant, _ := strings.Cut(who, "@")
		a.Refusals.Note(&telemetry.Decision{
			Time: time.Now(), Route: "/authorize", User: user, Tenant: tenant, Space: space, Namespace: space + "-web",
			Verb: "get", Resource: "pods", Name: name, Code: code, Reason: "about " + name, Result: "denied",
		})
	}
	note("bob@acme", "globex", "NotInTeams", "elsewhere")
	note("bob@acme", "acme", "ClusterPath", insights.ProbeName)
	for i := range 30 {
		note("gus@globex", "acme", "ShareTooNarrow", fmt.Sprint("early-", i))
	}
	note("gus@globex", "acme", "ShareTooNarrow", "by-a-guest")
	for i := range 1000 {
		note("bob@acme", "acme", "NoGrant", "repeated")
		note("eve@globex", "acme", "NotInTenant", fmt.Sprint("by-a-stranger-", i))
	}
	for _, c := range []struct{ who, organization, want, wantNot string }{
		{"alice@acme", "acme", "about by-a-guest", "stranger"},
		{"alice@acme", "acme", `"count":1000`, "eve"},
		{"alice@acme", "acme", "NotInTeams", "elsewhere"},
		{"bob@acme", "acme", "about elsewhere", "gus"},
		{"bob@acme", "acme", "repeated", insights.ProbeName},
		{"gus@globex", "acme", "by-a-guest", "bob"},
		{"dora@acme", "acme", `"items":null`, "bob"},
		{"eve@globex", "globex", "by-a-stranger-975", "by-a-stranger-974"},
		{operator, "", "about elsewhere", "by-a-guest"},
	} {
		got := ask(t, a, c.who, "refusals?organization="+c.organization)
		if !strings.Contains(got, c.want) || strings.Contains(got, c.wantNot) {
			t.Errorf("%s in %q: want %s and no %s in\n%.2000s", c.who, c.organization, c.want, c.wantNot, got)
		}
	}
}
