package console

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/tenantgate/tenantgate/internal/serving/console/session"
	"github.com/tenantgate/tenantgate/internal/state/providerset"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/tokenreview"
)

func TestSafeNext(t *testing.T) {
	for given, want := range map[string]string{
		"/console/o/acme/why?verb=get":    "/console/o/acme/why?verb=get",
		"https://example.com/console/x":   "/console/x",
		"//example.com":                   root,
		`/\example.com`:                   root,
		"/console/../api/v1":              root,
		"/console/%2e%2e/api/v1":          root,
		`/console/..\..\api`:              "/console/..%5C..%5Capi",
		"/console/%252e%252e/api":         "/console/%252e%252e/api",
		"javascript:alert(1)//console/x":  root,
		"/console/x\r\nSet-Cookie: taken": root,
	} {
		if got := safeNext(given); got != want {
			t.Errorf("%q leads to %q, want %q", given, got, want)
		}
	}
}

func TestReadable(t *testing.T) {
	for given, want := range map[string]string{
		"3400m": "3.4", "4608Mi": "4.5Gi", "8Gi": "8Gi", "1m": "0.001", "0": "0", "2k": "2000", "5G": "5G",
	} {
		if got := readable(resource.MustParse(given)); got != want {
			t.Errorf("%s reads %s, want %s", given, got, want)
		}
	}
}

func TestNoNameMeansACollection(t *testing.T) {
	for _, name := range []string{"", "/", "a/b", "a/"} {
		if _, err := get[reply](nil, tenantsAPI, name); !errors.Is(err, errNoSuchPage) {
			t.Errorf("%q: got %v", name, err)
		}
	}
}

// fakeIssuer is the only provider. It renews a token, or fails with err.
type fakeIssuer struct {
	*testworld.World
	providers.NoTokens
	issuer
	err   error
	calls int
}

func (f *fakeIssuer) Provider(string) providerset.Provider { return providerset.Provider{Provider: f} }

func (f *fakeIssuer) Renew(context.Context, string) (id, refresh string, _ error) {
	if f.calls++; f.err != nil {
		return "", "", f.err
	}
	return "new", "next", nil
}

func TestRenewal(t *testing.T) {
	world := testworld.New(t, tenancy.Options{}, testworld.Ours("IdentityProvider", "corp",
		`{oidc: {issuerURL: "https://id.example.com", audiences: [c], tenantClaim: org, console: {clientID: c}}}`))
	keys := &tokenreview.LoginKeys{}
	if err := keys.Set([]byte(strings.Repeat("k", 32))); err != nil {
		t.Fatal(err)
	}
	gateway := http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		if in.Header.Get("Authorization") != "Bearer new" {
			out.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = io.WriteString(out, `{"code": 401, "reason": "Unauthorized", "user": "<alice>"}`)
	})
	cookie := session.Cookie[signIn]{Name: "tenantgate", Keys: func() [][]byte { return keys.Derive(keyPurpose) }}
	issued := httptest.NewRecorder()
	expired := signIn{
		ID: "1", Token: "old", Refresh: "first", Provider: "corp", Method: byOIDC,
		Renew: time.Now().Add(-time.Hour), Expires: time.Now().Add(time.Hour),
	}
	if err := cookie.Write(issued, expired, expired.Expires); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		err       error
		wantCode  int
		wantCalls int
	}{
		"the issuer renews":  {nil, http.StatusOK, 1},
		"the issuer refuses": {providers.Refuse("revoked"), http.StatusSeeOther, 1},
		"the issuer is down": {errors.New("down"), http.StatusServiceUnavailable, 2},
	} {
		fake := &fakeIssuer{World: world, err: c.err}
		handler, err := New(t.Context(),
			Options{Gateway: gateway, Providers: fake, Keys: keys, Log: slog.New(slog.DiscardHandler)})
		if err != nil {
			t.Fatal(err)
		}
		// Two tabs send the same cookie, and a refresh token may work only once.
		for range 2 {
			in, out := httptest.NewRequest(http.MethodGet, root+"account", nil), httptest.NewRecorder()
			in.Header.Set("Cookie", strings.Split(issued.Header().Get("Set-Cookie"), ";")[0])
			handler.ServeHTTP(out, in)
			if out.Code != c.wantCode || strings.Contains(out.Body.String(), "&lt;alice&gt;") != (c.err == nil) {
				t.Errorf("%s: got HTTP %d:\n%s", name, out.Code, out.Body)
			}
		}
		if fake.calls != c.wantCalls {
			t.Errorf("%s: it was asked %d times", name, fake.calls)
		}
	}
}
