package gateway_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/client-go/rest"

	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/internal/serving/gateway"
	"github.com/tenantgate/tenantgate/internal/serving/insights"
	"github.com/tenantgate/tenantgate/internal/telemetry"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// rig is a gateway in front of a fake API server, for which a token is a user in testworld's notation.
type rig struct {
	t       *testing.T
	url     string
	gateway *gateway.Gateway
	account *budget.Meter
	// fenceDelay is how often the API server still says that the gateway's RoleBinding is missing.
	fenceDelay atomic.Int64

	mu sync.Mutex
	// calls has the requests that the API server got, except those that authenticate.
	calls []*http.Request
}

func newRig(t *testing.T, auditOnly bool, answer http.HandlerFunc, policies ...string) *rig {
	return rigFor(t, testworld.New(t, tenancy.Options{}, policies...), gateway.Options{AuditOnly: auditOnly}, answer)
}

// rigFor uses only the options AuditOnly and Authenticator.
func rigFor(t *testing.T, world *testworld.World, options gateway.Options, answer http.HandlerFunc) *rig {
	r := &rig{t: t, account: budget.NewMeter(budget.Share{
		Name: "the gateway", Burst: 20, PerSecond: func(string) time.Duration { return time.Second },
	})}
	api := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		out.Header().Set("Content-Type", "application/json")
		switch {
		case strings.HasSuffix(in.URL.Path, "/selfsubjectreviews"):
			who := testworld.User(strings.TrimPrefix(in.Header.Get("Authorization"), "Bearer "))
			var review authenticationv1.SelfSubjectReview
			for _, tenant := range who.Extra["tenantgate.io/tenant"] {
				who.Groups = append(who.Groups, "tenant:"+tenant)
			}
			review.Status.UserInfo = authenticationv1.UserInfo{Username: who.Name, Groups: who.Groups}
			out.WriteHeader(http.StatusCreated)
			_ = json.NewEncoder(out).Encode(&review)
		case strings.HasSuffix(in.URL.Path, "/serviceaccounts/tenantgate-gateway/token"):
			_, _ = io.WriteString(out, `{"status":{"token":"reader","expirationTimestamp":"2999-01-01T00:00:00Z"}}`)
		case strings.HasSuffix(in.URL.Path, "/serviceaccounts/tenantgate-impersonator/token"):
			_, _ = io.WriteString(out,
				`{"status":{"token":"impersonator","expirationTimestamp":"2999-01-01T00:00:00Z"}}`)
		case strings.HasSuffix(in.URL.Path, "/selfsubjectaccessreviews"):
			_, _ = fmt.Fprintf(out, `{"status":{"allowed":%t}}`, r.fenceDelay.Add(-1) < 0)
		default:
			r.mu.Lock()
			r.calls = append(r.calls, in)
			r.mu.Unlock()
			answer(out, in)
		}
	}))
	t.Cleanup(api.Close)
	metrics, log := telemetry.NewMetrics(), slog.New(slog.DiscardHandler)
	handler, err := gateway.New(t.Context(), gateway.Options{
		Cluster: &rest.Config{Host: api.URL, BearerToken: "own"}, Source: world, Feed: world.Feed(t.Context()),
		Account: r.account, Turns: budget.NewTurns(r.account, 2), BulkReads: budget.NewTurns(nil, 4),
		AuditOnly: options.AuditOnly, Authenticator: options.Authenticator, Metrics: metrics.Gateway(),
		Decisions: telemetry.NewDecisionLog(io.Discard, telemetry.LogAll, metrics, log), Log: log,
	})
	if err != nil {
		t.Fatal(err)
	}
	front := httptest.NewServer(handler)
	t.Cleanup(front.Close)
	r.url, r.gateway = front.URL, handler
	return r
}

func (r *rig) open(who, path string, header http.Header) *http.Response {
	r.t.Helper()
	request, _ := http.NewRequestWithContext(r.t.Context(), http.MethodGet, r.url+path, nil)
	if header != nil {
		request.Header = header
	}
	if who != "" {
		request.Header.Add("Authorization", "Bearer "+strings.ReplaceAll(who, " ", ""))
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

// get returns the status code, the body, and the error that broke it off.
func (r *rig) get(who, path string, header http.Header) string {
	r.t.Helper()
	response := r.open(who, path, header) //nolint:bodyclose // open closes it
	body, err := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(body), " ", err)
}

func (r *rig) expect(want, who, path string) {
	r.t.Helper()
	if got := r.get(who, path, nil); !strings.Contains(got, want) || strings.Contains(got, "their-secret") {
		r.t.Errorf("%s gets %s: got %.500s, want %q", who, path, got, want)
	}
}

// takeCalls returns "token path" for each call since the last time, and then whom the call impersonates.
func (r *rig) takeCalls() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var lines []string
	for _, call := range r.calls {
		token := strings.TrimPrefix(call.Header.Get("Authorization"), "Bearer ")
		lines = append(lines, strings.Join(slices.Concat([]string{token, call.URL.Path},
			call.Header["Impersonate-User"], call.Header["Impersonate-Group"]), " "))
	}
	r.calls = nil
	return strings.Join(lines, ", ")
}

func emptyList(out http.ResponseWriter, _ *http.Request) {
	_, _ = io.WriteString(out, `{"kind":"PodList","apiVersion":"v1","metadata":{"resourceVersion":"5"},"items":[]}`)
}

func TestWhoseTokenReadsWhat(t *testing.T) {
	r := newRig(t, false, emptyList, testworld.Rego("tenantgate-system", "no-volumes", "target: authorization",
		`deny contains "no" if input.review.resourceAttributes.resource == "persistentvolumes"`))
	for _, c := range []struct{ who, path, want string }{
		{"dora@acme", "/api/v1/pods", "dora@acme /api/v1/namespaces/acme-data/pods"},
		{"dora@acme", "/api/v1/namespaces", "reader /api/v1/namespaces"},
		{"nina@acme", "/api/v1/pods", ""},
		// The API server refuses all of these, for reasons that hold at the gateway too.
		{"pat@paused", "/api/v1/namespaces", "pat@paused /api/v1/namespaces"},
		{"stranger", "/api/v1/pods", "stranger /api/v1/pods"},
		{"alice@acme", "/api/v1/persistentvolumes", "alice@acme /api/v1/persistentvolumes"},
		{"alice@acme", "/api/v1/nodes", "alice@acme /api/v1/nodes"},
		{"alice@acme", "/api/v1/namespaces/globex-web", "alice@acme /api/v1/namespaces/globex-web"},
		{"alice@acme", "/api/v1/watch/pods/p", "alice@acme /api/v1/watch/pods/p"},
		{"ops@system", "/api/v1/pods", "ops@system /api/v1/pods"},
	} {
		r.get(c.who, c.path, nil)
		if got := r.takeCalls(); got != c.want {
			t.Errorf("%s gets %s: the API server got %q, want %q", c.who, c.path, got, c.want)
		}
	}
}

func TestAuditModeOnlyForwards(t *testing.T) {
	r := newRig(t, true, emptyList)
	r.get("alice@acme", "/api/v1/namespaces", nil)
	if got := r.takeCalls(); got != "alice@acme /api/v1/namespaces" {
		t.Errorf("the API server got %q", got)
	}
}

func TestOnlyListedHeadersAreForwarded(t *testing.T) {
	const path = "/api/v1/namespaces/acme-web/pods"
	r, token := newRig(t, false, emptyList), base64.RawURLEncoding.EncodeToString([]byte("alice@acme"))
	r.get("", path, http.Header{
		"Cookie": {"a=b"}, "X-Forwarded-For": {"10.0.0.1"}, "Impersonate-User": {"bob"},
		"Connection": {"Upgrade"}, "Upgrade": {"websocket"}, "Sec-Websocket-Protocol": {
			"base64url.bearer.authorization.k8s.io." + token + ", v5",
		},
	})
	got := r.calls[0].Header
	if got.Get("Authorization") != "Bearer alice@acme" || got.Get("Sec-Websocket-Protocol") != "v5" ||
		got.Get("Impersonate-User") != "bob" || got.Get("Cookie") != "" || got.Get("X-Forwarded-For") != "127.0.0.1" {
		t.Errorf("the API server got %v", got)
	}
	r.takeCalls()
	for _, header := range []http.Header{
		{"X-Remote-Group": {"system:masters"}}, {"Authorization": {"Bearer ops@system"}},
		{"Connection": {"keep-alive, Impersonate-User"}}, {"Connection": {"authorization"}},
	} {
		if got := r.get("alice@acme", path, header); !strings.HasPrefix(got, "400") || r.takeCalls() != "" {
			t.Errorf("%v: got %s", header, got)
		}
	}
	r.expect("tenantgate login", "", path)
	r.expect("401", "system:anonymous", path)
}

func TestReadersErrorsAreReplaced(t *testing.T) {
	for code, want := range map[int]string{403: "503", 404: "404", 410: "410", 429: "429", 500: "503"} {
		r := newRig(t, false, func(out http.ResponseWriter, _ *http.Request) {
			out.WriteHeader(code)
			_, _ = fmt.Fprintf(out, `{"kind":"Status","code":%d,"message":"their-secret",`+
				`"metadata":{"continue":"their-secret"}}`, code)
		})
		r.expect(want+` {"kind":"Status"`, "alice@acme", "/api/v1/persistentvolumes")
	}
}

func TestFailedListDoesNotLookWhole(t *testing.T) {
	for size, want := range map[int]string{10: `500 {"kind":"Status"`, 1 << 20: "unexpected EOF"} {
		r := newRig(t, false, func(out http.ResponseWriter, in *http.Request) {
			if strings.Contains(in.URL.Path, "acme-web") {
				out.WriteHeader(http.StatusInternalServerError)
				return
			}
			_, _ = fmt.Fprintf(out, `{"items":[{"spec":%q}],"metadata":{"resourceVersion":"5"}}`,
				strings.Repeat("x", size))
		})
		r.expect(want, "alice@acme", "/api/v1/pods")
		if size == 10 {
			r.expect("the initial events could not all be read", "alice@acme", "/api/v1/pods?watch=true")
		}
	}
}

func TestOneTenantsLimitsLeaveOthersAlone(t *testing.T) {
	r := newRig(t, false, func(out http.ResponseWriter, in *http.Request) {
		if emptyList(out, in); in.FormValue("watch") != "" {
			_ = http.NewResponseController(out).Flush()
			<-in.Context().Done()
		}
	})
	const watch = "/api/v1/namespaces/acme-web/pods?watch=true"
	for range 500 {
		r.open("alice@acme", watch, nil) //nolint:bodyclose // open closes it
	}
	r.expect("has 500 watches", "alice@acme", watch)
	r.expect("200", "alice@acme", "/api/v1/pods")
	r.account.Charge("acme", time.Hour)
	r.expect("share of time for the gateway", "alice@acme", "/api/v1/pods")
	r.expect("200", "alice@acme", "/api/v1/namespaces/acme-web/pods")
	r.expect("200", "alice@globex", "/api/v1/pods")
}

func TestStalledClientIsDropped(t *testing.T) {
	t.Parallel()
	dropped := make(chan struct{})
	r := newRig(t, false, func(out http.ResponseWriter, _ *http.Request) {
		defer close(dropped)
		for err := error(nil); err == nil; {
			_, err = out.Write(make([]byte, 1<<20))
		}
	})
	r.open("alice@acme", "/api/v1/namespaces/acme-web/pods/p/log", nil) //nolint:bodyclose // open closes it
	select {
	case <-dropped:
	case <-time.After(time.Minute):
		t.Error("the upstream request is still open")
	}
}

func TestTenantChoosesWhoseSharesAreShown(t *testing.T) {
	share := testworld.Ours("AccessPolicy", "share, namespace: tenant-globex",
		`{rules: [{tenant: guest, user: "*", namespace: globex-web, resource: pods, readonly: true}]}`)
	for allow, isShown := range map[string]bool{
		"{}": true, "{showSharesFrom: [globex]}": true,
		"{showSharesFrom: [acme]}": false, "{showSharesFrom: []}": false,
	} {
		r := newRig(t, false, emptyList, share, testworld.Ours("Tenant", "guest", "{allow: "+allow+"}"))
		r.get("gus@guest", "/api/v1/pods", nil)
		if got := r.takeCalls(); strings.Contains(got, "globex-web") != isShown {
			t.Errorf("with allow: %s, the API server got %q", allow, got)
		}
	}
}

func TestSpentTeamDoesNotHoldBackItsPeople(t *testing.T) {
	team := func(name string) string {
		return testworld.Ours("Tenant", name, "{membersFrom: acme, owners: [{kind: User, name: nina}]}")
	}
	r := newRig(t, false, emptyList, team("aaa"), team("bbb"))
	r.account.Charge("aaa", time.Hour)
	r.expect("200", "nina@acme", "/api/v1/namespaces")
	r.account.Charge("bbb", time.Hour)
	r.account.Charge("acme", time.Hour)
	r.expect("429", "nina@acme", "/api/v1/namespaces")
}

func TestVolumeOfAnEarlierNamespaceIsHidden(t *testing.T) {
	r := newRig(t, false, func(out http.ResponseWriter, _ *http.Request) {
		const volume = `{"metadata":{"name":%q},"spec":{"claimRef":{"namespace":"acme-new"}},` +
			`"status":{"phase":"Released","lastPhaseTransitionTime":"%d-01-01T00:00:00Z"}}`
		_, _ = fmt.Fprintf(out, `{"items":[`+volume+","+volume+`]}`, "own", 2031, "their-secret", 2029)
	}, `{apiVersion: v1, kind: Namespace,
 metadata: {name: acme-new, creationTimestamp: "2030-01-01T00:00:00Z", labels: {tenantgate.io/tenant: acme}}}`)
	r.expect(`"own"`, "alice@acme", "/api/v1/persistentvolumes")
}

func TestATenantsPageCannotActAsTheConsole(t *testing.T) {
	r := newRig(t, false, func(out http.ResponseWriter, _ *http.Request) {
		out.Header().Set("Set-Cookie", "__Secure-tenantgate-0=mine; Path=/console/; Secure")
		out.Header().Set("Service-Worker-Allowed", "/")
		out.Header().Set("Content-Security-Policy", "sandbox allow-same-origin allow-scripts")
	})
	r.gateway.Insights = insights.New(insights.Options{})
	for _, path := range []string{
		"/api/v1/namespaces/acme-web/services/web/proxy/", "/space/api/v1/namespaces/web/pods/web:80/proxy/x.html",
	} {
		header := r.open("alice@acme", path, nil).Header //nolint:bodyclose // open closes it
		if header.Get("Set-Cookie")+header.Get("Service-Worker-Allowed") != "" ||
			!slices.Contains(header["Content-Security-Policy"], "sandbox allow-scripts allow-forms") {
			t.Errorf("%s: got %v", path, header)
		}
	}
}
