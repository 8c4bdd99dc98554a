package certificate_test

import (
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/util/cert" //nolint:depguard // only its PEM parser

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/pki"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/certificate"
	"github.com/tenantgate/tenantgate/providers/providertest"
)

func setUp(t *testing.T, validity time.Duration) (*pki.Authority, providers.Login) {
	t.Helper()
	authority, err := pki.NewAuthority("ca", validity)
	if err != nil {
		t.Fatal(err)
	}
	spec := v1alpha1.IdentityProviderSpec{Certificate: &v1alpha1.Certificate{CA: v1alpha1.Input{File: "ca"}}}
	built, err := certificate.New(providertest.Config(spec, map[string]string{"ca": string(authority.Cert)}))
	login, ok := built.(providers.Login)
	if !ok {
		t.Fatal(err)
	}
	return authority, login
}

// issue takes a subject as openssl does.
func issue(t *testing.T, authority *pki.Authority, subject string) *providers.Credentials {
	t.Helper()
	var name pkix.Name
	for part := range strings.SplitSeq(subject[1:], "/") {
		key, value, _ := strings.Cut(part, "=")
		name.ExtraNames = append(name.ExtraNames, pkix.AttributeTypeAndValue{
			Type: asn1.ObjectIdentifier{2, 5, 4, map[string]int{"CN": 3, "O": 10, "OU": 11}[key]}, Value: value,
		})
	}
	pair, err := authority.Client(name)
	return present(t, pair, err)
}

func present(t *testing.T, pair pki.Pair, err error) *providers.Credentials {
	t.Helper()
	chain, parseErr := cert.ParseCertsPEM(pair.Cert)
	if err != nil || parseErr != nil {
		t.Fatal(err, parseErr)
	}
	return &providers.Credentials{Certificates: chain}
}

func TestConformance(t *testing.T) {
	providertest.Run(t, func(t *testing.T, _ *providertest.Upstream) providertest.Fixture {
		authority, provider := setUp(t, time.Hour)
		namesake, _ := setUp(t, time.Hour)
		const subject = "/CN=userA/O=tenant:tenantA/OU=app1/OU=app2"
		good := issue(t, authority, subject)
		return providertest.Fixture{
			Provider: provider, GoodLogin: good, BadLogin: issue(t, namesake, subject),
			Want: providers.Identity{
				Name: "userA", Groups: []string{"app1", "app2"}, Tenant: "tenanta",
				Expires: good.Certificates[0].NotAfter,
			},
		}
	})
}

func TestSubjects(t *testing.T) {
	authority, provider := setUp(t, time.Hour)
	for subject, want := range map[string]string{
		"/CN=tenantB:demo/O=app1/O=app2/OU=x": "tenantB:demo tenantb [app1 app2] <nil>",
		"/CN=a:b/O=tenant:c/O=other":          "a:b c [] <nil>",
		"/CN=u/O=tenant:a/O=tenant:A":         "u a [] <nil>",
		"/CN=u/O=tenant:a/O=tenant:b":         "more than one tenant",
		"/CN=u/O=app":                         "names no tenant",
		"/CN=u/O=tenant:":                     "names no tenant",
		"/CN=acme:":                           "names no tenant",
		"/CN=System:admin":                    "names no tenant",
		"/O=tenant:a":                         "exactly one CN",
		"/CN=a:u/CN=b:u":                      "exactly one CN",
	} {
		identity, _, err := provider.LogIn(t.Context(), *issue(t, authority, subject))
		if got := fmt.Sprintln(identity.Name, identity.Tenant, identity.Groups, err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", subject, got, want)
		}
	}
}

func TestUnfitCertificates(t *testing.T) {
	expired, provider := setUp(t, -time.Minute)
	if _, ok, _ := provider.LogIn(t.Context(), *issue(t, expired, "/CN=acme:u")); ok {
		t.Error("an expired certificate is good")
	}
	authority, provider := setUp(t, time.Hour)
	pair, err := authority.Server("acme:u")
	if _, _, err := provider.LogIn(t.Context(), *present(t, pair, err)); !strings.Contains(fmt.Sprint(err),
		"client authentication") {
		t.Errorf("a serving certificate: got %v", err)
	}
}
