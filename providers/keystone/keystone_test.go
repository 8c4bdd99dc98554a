package keystone_test

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/keystone"
	"github.com/tenantgate/tenantgate/providers/providertest"
)

const cloudsYAML = "clouds: {c: {auth: {username: webhook, user_domain_name: Default, password: s3cret, " +
	"system_scope: all}}}"

var expiry = time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)

// scopes has what each of carol's tokens adds to the validation body.
var scopes = map[string]string{
	"gAAAAAunscoped": "",
	"gAAAAAproject": `, "project": {"id": "p1", "domain": {"id": "d-acme"}}, "roles": [{"name": "reader"}, ` +
		`{"name": "member"}]`,
	"gAAAAAdomain":   `, "domain": {"id": "d-acme"}, "roles": [{"name": "admin"}]`,
	"gAAAAAsystem":   `, "system": {"all": true}, "roles": [{"name": "reader"}]`,
	"gAAAAAappcred":  `, "project": {"id": "p1", "domain": {"id": "d-acme"}}, "application_credential": {"id": "c"}`,
	"gAAAAAtrust":    `, "project": {"id": "p1", "domain": {"id": "d-acme"}}, "OS-TRUST:trust": {"id": "t"}`,
	"gAAAAAbound":    `, "oauth2_credential": {"x5t#S256": "t"}`,
	"gAAAAArules":    `, "application_credential": {"id": "c", "access_rules": [{"path": "/"}]}`,
	"gAAAAAcode":     `, "methods": ["totp"]`,
	"gAAAAAec2":      `, "methods": []`,
	"gAAAAApassword": `, "methods": ["token", "password"]`,
	"gAAAAAodd":      `, "project": {"id": "p1"}`,
}

// fake answers with the status codes of a real Keystone.
type fake struct {
	*http.ServeMux
	logins, oldestGoodLogin atomic.Int64
	loginStatus             int
	truncated               bool
}

func newFake(upstream *providertest.Upstream) *fake {
	f := &fake{ServeMux: http.NewServeMux(), loginStatus: http.StatusCreated}
	f.HandleFunc("POST /v3/auth/tokens", func(out http.ResponseWriter, _ *http.Request) {
		out.Header().Set("X-Subject-Token", fmt.Sprint("service-", f.logins.Add(1)))
		out.WriteHeader(f.loginStatus)
		_, _ = fmt.Fprint(out, `{"token": {"expires_at": "2100-01-01T00:00:00.000000Z"}}`)
	})
	f.HandleFunc("GET /v3/auth/tokens", func(out http.ResponseWriter, in *http.Request) {
		subject := in.Header.Get("X-Subject-Token")
		scope, known := scopes[subject]
		var login int64
		_, notService := fmt.Sscanf(in.Header.Get("X-Auth-Token"), "service-%d", &login)
		switch {
		case notService != nil && !known, login < f.oldestGoodLogin.Load():
			out.WriteHeader(http.StatusUnauthorized)
		case !known:
			http.Error(out, "no such token: "+subject, http.StatusNotFound)
		default:
			_, _ = fmt.Fprintf(out, `{"token": {"expires_at": "2100-01-01T00:00:00.000000Z",
				"user": {"id": "u1", "name": "carol", "domain": {"id": "d-globex", "name": "globex"}}%s}}`, scope)
		}
	})
	f.HandleFunc("GET /v3/users/u1/groups", func(out http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(out, `{"groups": [{"name": "devs", "domain_id": "d-globex"}, {"name": "admins", `+
			`"domain_id": "d-acme"}], "truncated": %v}`, f.truncated)
	})
	upstream.Handle(f)
	return f
}

func config(url, clouds string) providers.Config {
	spec := &v1alpha1.Keystone{URL: url}
	if clouds != "" {
		spec.Credential = &v1alpha1.Input{File: "clouds.yaml"}
	}
	return providertest.Config(v1alpha1.IdentityProviderSpec{Keystone: spec}, map[string]string{"clouds.yaml": clouds})
}

func build(t *testing.T, url, clouds string) providers.Provider {
	t.Helper()
	provider, err := keystone.New(config(url, clouds))
	if err != nil {
		t.Fatal(err)
	}
	return provider
}

func carol(claim, scope string, roles ...string) providers.Identity {
	identity := providers.Identity{
		Name: "carol", UID: "u1", Realm: "globex", Groups: []string{"devs"}, Claim: claim, Expires: expiry,
		Extra: map[string][]string{},
	}
	if scope != "" {
		identity.Extra = map[string][]string{v1alpha1.KeystoneScopeExtra: {scope}, v1alpha1.KeystoneRolesExtra: roles}
	}
	return identity
}

func TestConformance(t *testing.T) {
	for mode, clouds := range map[string]string{"with a credential": cloudsYAML, "validating itself": ""} {
		t.Run(mode, func(t *testing.T) {
			providertest.Run(t, func(t *testing.T, upstream *providertest.Upstream) providertest.Fixture {
				newFake(upstream)
				want := carol("d-globex", "")
				if clouds != "" {
					want.Extra = map[string][]string{
						v1alpha1.KeystoneUserExtra: {"u1"}, v1alpha1.KeystoneDomainExtra: {"d-globex"},
					}
				}
				return providertest.Fixture{
					Provider: build(t, upstream.URL, clouds), Good: "gAAAAAunscoped", Bad: "gAAAAAjunk", Want: want,
				}
			})
		})
	}
}

func TestScopePicksTheDomain(t *testing.T) {
	upstream := providertest.NewUpstream(t)
	newFake(upstream)
	provider := build(t, upstream.URL+"/v3/", "")
	for token, want := range map[string]providers.Identity{
		"gAAAAAproject": carol("d-acme", "project:p1", "member", "reader"),
		"gAAAAAdomain":  carol("d-acme", "domain:d-acme", "admin"),
		"gAAAAAsystem":  carol("scope:system", "system", "reader"),
	} {
		if got, _, err := provider.Authenticate(t.Context(), token); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v, %v\nwant %+v", token, got, err, want)
		}
	}
	expectOutage(t, provider, "gAAAAAodd", "lacks the user, the domain or the expiry")
}

func expectOutage(t *testing.T, provider providers.Provider, token, want string) {
	t.Helper()
	_, ok, err := provider.Authenticate(t.Context(), token)
	if _, refused := errors.AsType[*providers.Refusal](err); ok || refused || !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("got %v, %v; want an outage with %q", ok, err, want)
	}
}

func TestServiceTokenIsRenewed(t *testing.T) {
	upstream := providertest.NewUpstream(t)
	f := newFake(upstream)
	provider := build(t, upstream.URL, cloudsYAML)
	for _, wantLogins := range []int64{1, 1, 2, 2} {
		f.oldestGoodLogin.Store(wantLogins)
		if _, ok, err := provider.Authenticate(t.Context(), "gAAAAAdomain"); !ok || f.logins.Load() != wantLogins {
			t.Errorf("got %v after %d logins, want %d", err, f.logins.Load(), wantLogins)
		}
	}
	f.oldestGoodLogin.Store(99)
	expectOutage(t, provider, "gAAAAAdomain", "HTTP 401")
}

func TestOurOwnFaultIsNoVerdict(t *testing.T) {
	for _, status := range []int{http.StatusUnauthorized, http.StatusNotFound} {
		upstream := providertest.NewUpstream(t)
		newFake(upstream).loginStatus = status
		expectOutage(t, build(t, upstream.URL, cloudsYAML), "gAAAAAdomain", "logging in")
	}
	upstream := providertest.NewUpstream(t)
	newFake(upstream).truncated = true
	expectOutage(t, build(t, upstream.URL, ""), "gAAAAAdomain", "truncated")
}

func TestBadCredentialFiles(t *testing.T) {
	for clouds, want := range map[string]string{
		"clouds:\n  c:\n    auth: s3cret\n": "clouds.yaml:3: is not a " +
			"clouds.yaml",
		"clouds: {a: {auth: {password: s3cret}}, b: {}}":       `has the clouds ["a" "b"]`,
		"clouds: {a: {auth: {username: u, password: s3cret}}}": "needs a username",
		strings.Replace(cloudsYAML, "{auth:", "{auth_type: v3oidcpassword, auth:",
			1): `clouds.yaml:1: cloud "c" has auth_type "v3oidcpassword"`,
		"clouds:\n  c: {}\n  c: {auth: {password: s3cret}}\n": "clouds.yaml:3:",
	} {
		if _, err := keystone.New(config("https://keystone.example.com", clouds)); !strings.Contains(fmt.Sprint(err),
			want) || strings.Contains(fmt.Sprint(err), "s3cret") {
			t.Errorf("%q: got %v, want %q and no secret", clouds, err, want)
		}
	}
}

func TestTokensWithConditionsAreRefused(t *testing.T) {
	upstream := providertest.NewUpstream(t)
	newFake(upstream)
	for token, want := range map[string]string{
		"gAAAAAbound": "bound to a client certificate", "gAAAAArules": "has access rules",
	} {
		_, ok, err := build(t, upstream.URL, cloudsYAML).Authenticate(t.Context(), token)
		if refusal, refused := errors.AsType[*providers.Refusal](err); ok || !refused ||
			!strings.Contains(refusal.Reason, want) {
			t.Errorf("%s: got %v, %v", token, ok, err)
		}
	}
}

func TestWhoIsNamedByID(t *testing.T) {
	for user, want := range map[string]bool{
		`{"id": "u1"}`: false, `{"id": "u1", "federated": [{"idp_id": "i"}]}`: true, "forbidden": true,
	} {
		upstream := providertest.NewUpstream(t)
		newFake(upstream).HandleFunc("GET /v3/users/u1", func(out http.ResponseWriter, _ *http.Request) {
			if user == "forbidden" {
				out.WriteHeader(http.StatusForbidden)
			}
			_, _ = fmt.Fprintf(out, `{"user": %s}`, user)
		})
		for token, want := range map[string]bool{
			"gAAAAAappcred": want, "gAAAAAtrust": want, "gAAAAAcode": want, "gAAAAAec2": want, "gAAAAApassword": false,
		} {
			if got, _, err := build(t, upstream.URL, cloudsYAML).Authenticate(t.Context(), token); err != nil ||
				got.NamedByUID != want {
				t.Errorf("%s of %s: got %+v, %v", token, user, got, err)
			}
		}
	}
}
