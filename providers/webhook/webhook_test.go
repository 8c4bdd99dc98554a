package webhook_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/providertest"
	"github.com/tenantgate/tenantgate/providers/webhook"
)

const dana = `"authenticated": true, "user": {"username": "dana", "groups": ["devs"], "extra": {"org": ["acme-inc"], ` +
	`"many": ["a", "b"], "tenantgate.io/tenant": ["system"]}}`

// setUp serves the statuses, by token, to whoever has the right version and bearer.
func setUp(
	t *testing.T, upstream *providertest.Upstream, spec v1alpha1.Webhook, statuses map[string]string,
) providers.Provider {
	t.Helper()
	upstream.Handle(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		var review authenticationv1.TokenReview
		if json.NewDecoder(in.Body).Decode(&review) != nil || review.APIVersion != "authentication.k8s.io/v1beta1" ||
			in.Header.Get("Authorization") != "Bearer ours" {
			out.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = fmt.Fprintf(out, `{"status": {%s}}`, statuses[review.Spec.Token])
	}))
	spec.URL, spec.Version, spec.BearerToken = upstream.URL, "v1beta1", &v1alpha1.Input{File: "bearer"}
	provider, err := webhook.New(
		providertest.Config(v1alpha1.IdentityProviderSpec{Webhook: &spec, TokenPrefix: "aws."},
			map[string]string{"bearer": "ours\r\n"}))
	if err != nil {
		t.Fatal(err)
	}
	return provider
}

func TestConformance(t *testing.T) {
	providertest.Run(t, func(t *testing.T, upstream *providertest.Upstream) providertest.Fixture {
		return providertest.Fixture{
			Provider: setUp(t, upstream, v1alpha1.Webhook{TenantExtra: "org"}, map[string]string{"s3cret": dana}),
			Good:     "s3cret", Bad: "wr0ng",
			Want: providers.Identity{Name: "dana", Groups: []string{"devs"}, Claim: "acme-inc"},
		}
	})
}

func TestAnswers(t *testing.T) {
	jwt := "eyJhbGciOiJSUzI1NiJ9." + base64.RawURLEncoding.EncodeToString([]byte(`{"iss":"them","exp":4102444800}`)) +
		".c2ln"
	statuses := map[string]string{
		"t": dana, "aws.u": dana, "aud": dana + `, "audiences": ["k8s"]`, "err": `"error": "s3cret is bad"`, jwt: dana,
	}
	for _, c := range []struct {
		spec        v1alpha1.Webhook
		token, want string
	}{
		{v1alpha1.Webhook{KeepTokenPrefix: true}, "u", "dana"},
		{v1alpha1.Webhook{Issuer: "them"}, jwt, "dana 4102444800"},
		{v1alpha1.Webhook{Audiences: []string{"k8s"}}, "aud", "dana"},
		{v1alpha1.Webhook{Audiences: []string{"k8s"}}, "t", "refused"},
		{v1alpha1.Webhook{TenantExtra: "many"}, "t", "refused"},
		{v1alpha1.Webhook{TenantExtra: "absent"}, "t", "refused"},
		{v1alpha1.Webhook{}, "err", "outage"},
	} {
		identity, ok, err := setUp(t, providertest.NewUpstream(t), c.spec, statuses).Authenticate(t.Context(), c.token)
		got := fmt.Sprint(identity.Name, " ", identity.Expires.Unix())
		if _, refused := errors.AsType[*providers.Refusal](err); refused {
			got = "refused"
		} else if !ok {
			got = "outage"
		}
		if !strings.HasPrefix(got, c.want) || strings.Contains(fmt.Sprint(err), "s3cret") {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
}
