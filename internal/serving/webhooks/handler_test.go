package webhooks_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/admission"
	"github.com/tenantgate/tenantgate/internal/serving/listen"
	"github.com/tenantgate/tenantgate/internal/serving/webhooks"
	"github.com/tenantgate/tenantgate/internal/telemetry"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/subjectaccessreview"
)

const (
	token = `{"apiVersion":"authentication.k8s.io/v1","kind":"TokenReview","spec":{"token":"s3cret",` +
		`"audiences":["vault"]}}`
	access = `{"apiVersion":"authorization.k8s.io/v1","kind":"SubjectAccessReview","spec":{"user":"alice",` +
		`"groups":["tenant:acme"],` +
		`"resourceAttributes":{"verb":"list","resource":"pods","namespace":"acme-web"}}}`
	admit = `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"u1",` +
		`"operation":"CREATE","resource":{"resource":"namespaces"},` +
		`"userInfo":{"username":"alice","groups":["tenant:acme"]},"object":{"metadata":{"name":"acme-new"}}}}`
)

var good = map[string]string{"/authenticate": token, "/authorize": access, "/validate": admit, "/mutate": admit}

func newWebhooks(t testing.TB) *webhooks.Webhooks {
	w, metrics := testworld.New(t, tenancy.Options{}), telemetry.NewMetrics()
	return &webhooks.Webhooks{
		Authenticator: authenticator.TokenFunc(
			func(_ context.Context, token string) (*authenticator.Response, bool, error) {
				if token == "outage" {
					return nil, false, errors.New("down")
				}
				return &authenticator.Response{User: &user.DefaultInfo{Name: "alice"}}, token == "s3cret", nil
			}),
		Authorizer: subjectaccessreview.New(w), Admitter: admission.New(w, admission.Options{}),
		Loaded: func() error { return nil }, Metrics: metrics,
		Decisions: telemetry.NewDecisionLog(io.Discard, telemetry.LogNone, metrics, slog.New(slog.DiscardHandler)),
	}
}

func post(w *webhooks.Webhooks, path string, body io.Reader) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	w.Handler().ServeHTTP(reply, httptest.NewRequest(http.MethodPost, path+"?timeout=3s", body))
	return reply
}

func edit(body string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(body) }

func TestReplies(t *testing.T) {
	w := newWebhooks(t)
	const selector = `"namespaces","labelSelector":{"rawSelector":"tenantgate.io/tenant=acme"}`
	for _, c := range []struct {
		path, body string
		wantCode   int
		want       string
	}{
		{
			"/authenticate", token, 200,
			`{"kind":"TokenReview","apiVersion":"authentication.k8s.io/v1","status":{"authenticated":true,` +
				`"user":{"username":"alice"}}}`,
		},
		{
			"/authenticate", edit(token, "/v1", "/v1beta1", "s3cret", "other"), 200,
			`/v1beta1","status":{"authenticated":false}}`,
		},
		{"/authenticate", edit(token, "s3cret", "outage"), 200, `{"authenticated":false,"error":"down"}`},
		{"/authorize", access, 200, `"allowed":true`},
		{
			"/authorize", edit(access, "/v1", "/v1beta1", `"groups"`, `"group"`), 200,
			`/v1beta1","status":{"allowed":true`,
		},
		{"/authorize", edit(access, "acme-web", "default"), 200, `"allowed":false,"denied":true`},
		{"/authorize", edit(access, `"groups"`, `"Groups"`), 200, `"denied":true`},
		{"/authorize", edit(access, `"user"`, `"future":1,"user"`), 200, `"allowed":true`},
		{"/authorize", edit(access, `"pods"`, selector), 200, `"denied":true`},
		{"/validate", admit, 200, `"uid":"u1","allowed":false`},
		{"/mutate", edit(admit, "/v1", "/v1beta1"), 200, `/v1beta1","response":{"uid":"u1","allowed":true,"patch"`},

		{"/authenticate", edit(token, `"s3cret"`, `["s3cret"]`), 400, "spec.token: must be a string"},
		{"/authenticate", edit(token, `"spec"`, `"Spec"`), 400, "spec is missing"},
		{"/authenticate", access, 400, "expected kind TokenReview"},
		{"/authorize", edit(access, `"user"`, `"user":"ops","user"`), 400, "spec.user: appears twice"},
		{"/authorize", edit(access, "/v1", "/v1beta1"), 400, `"spec.group" in v1beta1`},
		{"/authorize", edit(access, "/v1", "/v2"), 400, "expected kind"},
		{"/authorize", edit(access, "resourceAttributes", "other"), 400, "exactly one of"},
		{"/authorize", edit(access, `"user"`, `"nonResourceAttributes":{},"user"`), 400, "exactly one of"},
		{"/validate", edit(admit, `"request"`, `"other"`), 400, "request needs"},
		{"/validate", edit(admit, "CREATE", "create"), 400, "request needs"},
	} {
		reply := post(w, c.path, strings.NewReader(c.body))
		if got := reply.Body.String(); reply.Code != c.wantCode || !strings.Contains(got, c.want) ||
			strings.Contains(got, "s3cret") {
			t.Errorf("%s %s:\n got %d %s\nwant %d %s", c.path, c.body, reply.Code, got, c.wantCode, c.want)
		}
	}
}

func TestMalformedAndOversizedBodies(t *testing.T) {
	w := newWebhooks(t)
	for path, body := range good {
		for _, bad := range []string{
			"", "null", "[]", "{}", body[:len(body)-1], body + "x", "\xff", `{"a":` + strings.Repeat("[", 100_000),
		} {
			if reply := post(w, path, strings.NewReader(bad)); reply.Code != http.StatusBadRequest ||
				reply.Body.Len() > 1000 {
				t.Errorf("%s %.40q: got %d, %d bytes", path, bad, reply.Code, reply.Body.Len())
			}
		}
		limit := 1 << 20
		if body == admit {
			limit = 32 << 20
		}
		full := body + strings.Repeat(" ", limit-len(body))
		// A MultiReader hides the length.
		at := post(w, path, strings.NewReader(full))
		past := post(w, path, io.MultiReader(strings.NewReader(full), strings.NewReader(" ")))
		if at.Code != http.StatusOK || past.Code != http.StatusRequestEntityTooLarge {
			t.Errorf("%s: got %d at the limit and %d past it", path, at.Code, past.Code)
		}
	}
}

func TestNotLoaded(t *testing.T) {
	w := newWebhooks(t)
	w.Loaded = func() error { return tenancy.ErrNotLoaded }
	for path, body := range good {
		if reply := post(w, path, strings.NewReader(body)); reply.Code != http.StatusServiceUnavailable ||
			reply.Header().Get("Retry-After") != "" {
			t.Errorf("%s: got %d %v", path, reply.Code, reply.Header())
		}
	}
	for path, want := range map[string]string{
		"/livez": "ok", "/readyz": "not loaded", "/metrics": `{result="unavailable",route="/mutate"} 1`,
	} {
		reply := httptest.NewRecorder()
		listen.OpsHandler(w.Loaded, w.Metrics).ServeHTTP(reply, httptest.NewRequest(http.MethodGet, path, nil))
		if !strings.Contains(reply.Body.String(), want) || (reply.Code == http.StatusOK) == (path == "/readyz") {
			t.Errorf("%s: got %d %s", path, reply.Code, reply.Body)
		}
	}
}

func TestAPanicRefusesOneReview(t *testing.T) {
	w := newWebhooks(t)
	w.Authenticator, w.Admitter = authenticator.TokenFunc(nil), admission.New(nil, admission.Options{})
	w.Authorizer = authorizer.AuthorizerFunc(nil)
	for path, want := range map[string]string{
		"/authenticate": `"authenticated":false`, "/authorize": `"denied":true`,
		"/validate": `"uid":"u1","allowed":false`,
	} {
		if reply := post(w, path, strings.NewReader(good[path])); reply.Code != http.StatusOK ||
			!strings.Contains(reply.Body.String(), want) {
			t.Errorf("%s: got %d %s", path, reply.Code, reply.Body)
		}
	}
}

func FuzzReviews(f *testing.F) {
	for _, body := range good {
		f.Add(body)
	}
	handler := newWebhooks(f).Handler()
	f.Fuzz(func(t *testing.T, body string) {
		for path := range good {
			reply := httptest.NewRecorder()
			handler.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)))
			// Only a panic leaves a review undecided in this world.
			if reply.Code != http.StatusOK && reply.Code != http.StatusBadRequest ||
				strings.Contains(reply.Body.String(), "could not decide") &&
					!strings.Contains(body, "could not decide") {
				t.Errorf("%s: got %d %s", path, reply.Code, reply.Body)
			}
		}
	})
}
