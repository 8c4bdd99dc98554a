package examples_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"

	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/providers/providertest"
	"github.com/tenantgate/tenantgate/tokenreview"
)

// issuers is any number of issuers, one under each path, that share a key.
type issuers struct {
	url       string
	key       *mockoidc.Keypair
	contacted sync.Map
}

func newIssuers(t testing.TB) *issuers {
	key, err := mockoidc.DefaultKeypair()
	if err != nil {
		t.Fatal(err)
	}
	keys, err := key.JWKS() // also settles the key's id
	if err != nil {
		t.Fatal(err)
	}
	upstream := providertest.NewUpstream(t)
	i := &issuers{url: upstream.URL + "/", key: key}
	upstream.Handle(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		name, rest, _ := strings.Cut(in.URL.Path[1:], "/")
		if i.contacted.Store(name, true); rest == "keys" {
			_, _ = out.Write(keys)
			return
		}
		_, _ = fmt.Fprintf(out, `{"issuer": "%s", "jwks_uri": "%[1]s/keys"}`, i.url+name)
	}))
	return i
}

func (i *issuers) token(t testing.TB, issuer, claims string) string {
	all := jwt.MapClaims{
		"iss": i.url + issuer, "sub": "opaque", "aud": "kubernetes", "exp": time.Now().Add(time.Hour).Unix(),
	}
	if err := json.Unmarshal([]byte("{"+claims+"}"), &all); err != nil {
		t.Fatal(err)
	}
	token, err := i.key.SignJWT(all)
	if err != nil {
		t.Fatal(err)
	}
	return token
}

// reviewer returns a function that describes the outcome of a review under a policy.
func reviewer(t testing.TB, policy string, ttl time.Duration) func(token string) string {
	authenticator, err := tokenreview.New(testworld.Only(t, tenancy.Options{}, policy),
		tokenreview.Options{CacheTTL: ttl})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(authenticator.Close)
	return func(token string) string {
		response, ok, err := authenticator.AuthenticateToken(t.Context(), token)
		if !ok {
			return fmt.Sprint("nobody: ", err)
		}
		return response.User.GetName() + " " + strings.Join(response.User.GetGroups(), " ")
	}
}

func TestOIDCExamples(t *testing.T) {
	const (
		entra = `"aud": "aaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee", "ver": "2.0", "oid": "0b1e", "tid": ` +
			`"11111111-2222-3333-4444-555555555555", `
		google = `"aud": "1234567890-example.apps.googleusercontent.com", "email": ` +
			`"dana@acme.example.com", "email_verified": true`
		cognito = `"aud": "exampleappclientid", "cognito:username": "dana", "cognito:groups": ` +
			`["devs"], "custom:tenant": "acme-inc", `
	)
	wants := map[string]map[string]string{
		"keycloak": {
			`"typ": "ID", "preferred_username": "dana", "realm_access": {"roles": ["devs"]}, ` +
				`"organization": ["acme-inc"]`: "keycloak:acme:dana keycloak:acme:devs tenant:acme",
			`"preferred_username": "dana", "organization": ["acme-inc", "globex-ltd"]`: `claim "organization" has ` +
				`2 values`,
		},
		"dex": {
			`"email": "d@x.io", "email_verified": true, "groups": ["devs"], ` +
				`"federated_claims": {"connector_id": "acme-ldap", "user_id": "7"}`: "dex:acme:d@x.io dex:acme:devs " +
				"tenant:acme",
			`"email": "d@x.io", "email_verified": false, "federated_claims": {"connector_id": ` +
				`"acme-ldap"}`: `"email_verified"`,
		},
		"entra": {
			entra + `"groups": ["9f3c"]`: "entra:acme:0b1e entra:acme:9f3c tenant:acme",
			entra + `"_claim_names": {"groups": "src1"}, "_claim_sources": {"src1": {"endpoint": ` +
				`"https://graph.invalid/"}}`: "group overage",
		},
		"google": {
			google + `, "hd": "acme.example.com"`: "google:acme:dana@acme.example.com tenant:acme",
			google:                                `claim "hd" is missing`,
		},
		"cognito": {
			cognito + `"token_use": "id"`:     "cognito:acme:dana cognito:acme:devs tenant:acme",
			cognito + `"token_use": "access"`: `claim "token_use"`,
		},
	}
	i := newIssuers(t)
	files, _ := filepath.Glob("oidc/*.yaml")
	if len(files) != len(wants) {
		t.Errorf("%d examples are tested, of %q", len(wants), files)
	}
	for name, cases := range wants {
		example, err := os.ReadFile("oidc/" + name + ".yaml")
		if err != nil {
			t.Fatal(err)
		}
		review := reviewer(
			t, regexp.MustCompile(`issuerURL: https://\S+`).ReplaceAllString(string(example), "issuerURL: "+i.url+name),
			0)
		for claims, want := range cases {
			if got := review(i.token(t, name, claims)); !strings.Contains(got, want) {
				t.Errorf("%s: %s:\n got %s\nwant %s", name, claims, got, want)
			}
		}
	}
}

func manyProviders(i *issuers, count int) string {
	policy := []string{testworld.Ours("Tenant", "acme", "{}")}
	for n := range count {
		policy = append(policy,
			testworld.Ours("IdentityProvider", fmt.Sprint("p", n),
				fmt.Sprintf("{tenant: acme, oidc: {issuerURL: '%sp%d', audiences: [kubernetes]}}", i.url, n)))
	}
	return strings.Join(policy, "---\n")
}

func TestATokenContactsOnlyItsOwnIssuer(t *testing.T) {
	i := newIssuers(t)
	review := reviewer(t, manyProviders(i, 200), time.Minute)
	got := []string{review(i.token(t, "p137", "")), review(i.token(t, "p200", ""))}
	i.contacted.Range(func(name, _ any) bool { got = append(got, fmt.Sprint(name)); return true })
	if want := []string{"p137:acme:opaque tenant:acme", "nobody: <nil>", "p137"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// BenchmarkManyProviders takes turns between 1 and 200 providers, and reports the ratio of their costs.
func BenchmarkManyProviders(b *testing.B) {
	for name, ttl := range map[string]time.Duration{"cached": time.Hour, "uncached": 0} {
		b.Run(name, func(b *testing.B) {
			i := newIssuers(b)
			reviews := []func(string) string{
				reviewer(b, manyProviders(i, 1), ttl), reviewer(b, manyProviders(i, 200), ttl),
			}
			tokens := []string{i.token(b, "p0", ""), i.token(b, "p9", "")}
			var spent [2]time.Duration
			for round := 0; b.Loop(); round++ {
				for side, review := range reviews {
					start := time.Now()
					if got := review(tokens[side]); strings.HasPrefix(got, "nobody") {
						b.Fatal(got)
					}
					if round > 0 { // the first fetches the keys
						spent[side] += time.Since(start)
					}
				}
			}
			b.ReportMetric(float64(spent[1])/float64(spent[0]), "200/1")
		})
	}
}
