package oidc

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/providertest"
)

var expiry = time.Now().Add(24 * time.Hour).Truncate(time.Second)

// issuer publishes one key at a time.
type issuer struct {
	*providertest.Upstream
	t   *testing.T
	key atomic.Pointer[jose.JSONWebKey]
	// name and keysURL are what discovery says.
	name, keysURL string
}

func newIssuer(t *testing.T, upstream *providertest.Upstream) *issuer {
	i := &issuer{Upstream: upstream, t: t, name: upstream.URL, keysURL: upstream.URL + "/keys"}
	i.rotate()
	upstream.Handle(i)
	return i
}

func (i *issuer) ServeHTTP(out http.ResponseWriter, in *http.Request) {
	if in.URL.Path != "/keys" {
		_, _ = fmt.Fprintf(out, `{"issuer": %q, "jwks_uri": %q}`, i.name, i.keysURL)
		return
	}
	key, _ := i.key.Load().Public().MarshalJSON()
	_, _ = fmt.Fprintf(out, `{"keys": [{"kty": "future"}, %s]}`, key)
}

func (i *issuer) rotate() {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		i.t.Fatal(err)
	}
	i.key.Store(&jose.JSONWebKey{Key: key, KeyID: rand.Text()})
}

// token signs the standard claims, overlaid with a JSON object.
func (i *issuer) token(overlay string) string {
	return i.sign(jose.SigningKey{Algorithm: jose.ES256, Key: i.key.Load()}, overlay)
}

func (i *issuer) sign(key jose.SigningKey, overlay string) string {
	var claims claimSet
	standard := fmt.Sprintf(`{"iss": %q, "aud": "kubernetes", "sub": "u1", "exp": %d}`, i.URL, expiry.Unix())
	err := errors.Join(json.Unmarshal([]byte(standard), &claims), json.Unmarshal([]byte(overlay), &claims))
	payload, marshalErr := json.Marshal(claims)
	signer, signerErr := jose.NewSigner(key, nil)
	if err := errors.Join(err, marshalErr, signerErr); err != nil {
		i.t.Fatal(err)
	}
	signed, err := signer.Sign(payload)
	if err != nil {
		i.t.Fatal(err)
	}
	token, _ := signed.CompactSerialize()
	return token
}

// provider returns one for the issuer, and a way to move its keys' clock.
func (i *issuer) provider(spec v1alpha1.OIDC) (providers.Provider, func(time.Duration)) {
	spec.IssuerURL, spec.Audiences = i.URL, []string{"other", "kubernetes"}
	built, err := New(providertest.Config(v1alpha1.IdentityProviderSpec{OIDC: &spec}, nil))
	p, ok := built.(*provider)
	if !ok {
		i.t.Fatal(err)
	}
	var ahead atomic.Int64
	start := time.Now()
	p.keys.now = func() time.Time { return start.Add(time.Duration(ahead.Load())) }
	return p, func(d time.Duration) { ahead.Add(int64(d)) }
}

// verdict is "ok", "refused: ..." or "outage: ...".
func verdict(t *testing.T, p providers.Provider, token string) string {
	_, ok, err := p.Authenticate(t.Context(), token)
	if _, refused := errors.AsType[*providers.Refusal](err); refused {
		return "refused: " + err.Error()
	}
	if ok {
		return "ok"
	}
	return fmt.Sprint("outage: ", err)
}

func expect(t *testing.T, p providers.Provider, token, want string) {
	t.Helper()
	if got := verdict(t, p, token); !strings.HasPrefix(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestConformance(t *testing.T) {
	providertest.Run(t, func(t *testing.T, upstream *providertest.Upstream) providertest.Fixture {
		i := newIssuer(t, upstream)
		forged := i.token(`{}`)
		i.rotate()
		p, _ := i.provider(v1alpha1.OIDC{UsernameClaim: "email", GroupsClaim: "groups", TenantClaim: "org"})
		return providertest.Fixture{
			Provider: p, Bad: forged,
			Good: i.token(`{"email": "d@example.com", "groups": ["devs"], "org": "acme-inc"}`),
			Want: providers.Identity{
				Name: "d@example.com", UID: "u1", Groups: []string{"devs"}, Claim: "acme-inc", Expires: expiry,
			},
		}
	})
}

func TestRefusals(t *testing.T) {
	i := newIssuer(t, providertest.NewUpstream(t))
	p, _ := i.provider(v1alpha1.OIDC{
		GroupsClaim: "groups", TenantClaim: "org", RequiredClaims: map[string]string{"mfa": "true"},
	})
	for claims, want := range map[string]string{
		`"org": ["a"], "aud": ["x", "kubernetes"]`: "ok",
		`"mfa": ["pwd", "true"]`:                   "ok",
		`"mfa": false`:                             `refused: claim "mfa"`,
		`"aud": "vault"`:                           `refused: the token is for ["vault"]`,
		`"exp": 1`:                                 "refused: the token has expired",
		`"nbf": 99999999999`:                       "refused",
		`"sub": ""`:                                `refused: claim "sub" is missing`,
		`"org": null`:                              `refused: claim "org" is missing`,
		`"org": ["a", "b"]`:                        `refused: claim "org" has 2 values`,
		`"org": 7`:                                 `refused: claim "org" is neither`,
		`"groups": [1]`:                            `refused: claim "groups" is neither`,
		`"org": {"a": {"id": "42"}}`:               "ok",
		`"org": {"a": {}, "b": {}}`:                `refused: claim "org" has 2 values`,
		`"org": {}`:                                `refused: claim "org" is missing`,
		`"org": {"id": "42"}`:                      `refused: claim "org" is neither`,
		`"groups": {"admins": false}`:              `refused: claim "groups" is neither`,
		`"groups": {"admins": null}`:               `refused: claim "groups" is neither`,
		`"hasgroups": true`:                        "refused: group overage",
		`"_claim_names": {"groups": "s"}, "_claim_sources": {"s": {}}`: "refused: group overage",
	} {
		if got := verdict(t, p, i.token(`{"org": "a", "mfa": true, `+claims+`}`)); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", claims, got, want)
		}
	}
	expect(t, p, i.sign(jose.SigningKey{Algorithm: jose.HS256, Key: make([]byte, 32)}, `{}`),
		"refused: the token is not signed with a public-key")
}

func TestClaimNames(t *testing.T) {
	i := newIssuer(t, providertest.NewUpstream(t))
	token := i.token(
		`{"one": "a", "realm_access": {"roles": ["b"]}, "https://x.example.com/g": ["c"],
		"access": {"my.app": {"roles": "d"}},
		"keyed": {"f": {}, "e": {"id": "1"}}}`)
	for claim, want := range map[string][]string{
		"one": {"a"}, "realm_access.roles": {"b"}, "https://x.example.com/g": {"c"}, "access.my.app.roles": {"d"},
		"one.two": nil, "One": nil,
		"keyed": {"e", "f"},
	} {
		p, _ := i.provider(v1alpha1.OIDC{GroupsClaim: claim})
		if got, _, err := p.Authenticate(t.Context(), token); err != nil || !reflect.DeepEqual(got.Groups, want) {
			t.Errorf("%s: got %q, %v; want %q", claim, got.Groups, err, want)
		}
	}
}

func TestAnAddressMustBeVerifiedOnlyIfItIsUsed(t *testing.T) {
	i := newIssuer(t, providertest.NewUpstream(t))
	byAddress, _ := i.provider(v1alpha1.OIDC{UsernameClaim: "email"})
	tenantByAddress, _ := i.provider(v1alpha1.OIDC{TenantClaim: "email"})
	bySubject, _ := i.provider(v1alpha1.OIDC{})
	const refused = `refused: claim "email_verified"`
	for verified, want := range map[string]string{
		`true`: "ok", `"true"`: "ok", `false`: refused, `"false"`: refused, `null`: refused,
	} {
		token := i.token(`{"email": "d@example.com", "email_verified": ` + verified + `}`)
		expect(t, byAddress, token, want)
		expect(t, tenantByAddress, token, want)
		expect(t, bySubject, token, "ok")
	}
	expect(t, byAddress, i.token(`{"email": {"a": {}}}`), `refused: claim "email" is an object`)
}

func TestDiscoveryAtAnotherAddress(t *testing.T) {
	i := newIssuer(t, providertest.NewUpstream(t))
	discovery := i.URL + "/inside/configuration"
	// Nothing is sent to this address, which only names the issuer.
	i.Upstream = &providertest.Upstream{URL: "https://accounts.google.com"}
	p, _ := i.provider(v1alpha1.OIDC{DiscoveryURL: discovery})
	expect(t, p, i.token(`{}`), "outage: issuerURL is")

	i.name = i.URL
	p, _ = i.provider(v1alpha1.OIDC{DiscoveryURL: discovery})
	expect(t, p, i.token(`{}`), "ok")
	expect(t, p, i.token(`{"iss": "accounts.google.com"}`), "ok")
}

func TestKeyRotation(t *testing.T) {
	i := newIssuer(t, providertest.NewUpstream(t))
	p, wait := i.provider(v1alpha1.OIDC{})
	expect(t, p, i.token(`{}`), "ok")
	calls := i.Calls.Load()
	for range 50 {
		i.rotate()
		expect(t, p, i.token(`{}`), "refused")
	}
	if more := i.Calls.Load() - calls; more != 0 {
		t.Errorf("unknown keys caused %d calls within the gap", more)
	}
	wait(minFetchInterval)
	second := i.token(`{}`)
	expect(t, p, second, "ok")

	i.rotate()
	expect(t, p, second, "ok")
	wait(refreshAge)
	expect(t, p, second, "refused")
}

func TestIssuerOutage(t *testing.T) {
	i := newIssuer(t, providertest.NewUpstream(t))
	p, wait := i.provider(v1alpha1.OIDC{})
	token := i.token(`{}`)
	i.Handle(http.NotFoundHandler())
	expect(t, p, token, "outage: discovering the issuer: answered HTTP 404")
	i.Handle(i)
	wait(minFetchInterval)
	expect(t, p, token, "ok")

	i.Handle(http.NotFoundHandler())
	wait(refreshAge)
	expect(t, p, token, "ok")
	wait(maxAge)
	expect(t, p, token, "outage")
}

func TestDiscoveryIsNotTrustedBlindly(t *testing.T) {
	i := newIssuer(t, providertest.NewUpstream(t))
	i.name += "/"
	p, _ := i.provider(v1alpha1.OIDC{})
	expect(t, p, i.token(`{}`), fmt.Sprintf("outage: issuerURL is %q but the issuer calls itself %q", i.URL, i.name))

	i = newIssuer(t, providertest.NewUpstream(t))
	i.keysURL = "http://keys.invalid/keys"
	p, _ = i.provider(v1alpha1.OIDC{})
	expect(t, p, i.token(`{}`),
		`outage: fetching the issuer's keys: address "keys.invalid": http:// is only for loopback`)
}
