package views

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tenantgate/tenantgate/internal/pki"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func TestOnlyTheFrontProxyIsBelieved(t *testing.T) {
	front, frontErr := pki.NewAuthority("front", time.Hour)
	other, otherErr := pki.NewAuthority("front", time.Hour)
	var proxy Proxy
	if frontErr != nil || otherErr != nil ||
		!proxy.trust(map[string]string{
			"requestheader-client-ca-file": string(front.Cert), "requestheader-allowed-names": `["proxy"]`,
		}) {
		t.Fatal(frontErr, otherErr)
	}
	handler := Handler(t.Context(), testworld.New(t, tenancy.Options{}), nil, nil, &proxy)
	for _, c := range []struct {
		signer     *pki.Authority
		name, want string
	}{{front, "proxy", `"name":"acme-data"`}, {front, "user", "Unauthorized"}, {other, "proxy", "Unauthorized"}} {
		pair, err := c.signer.Client(pkix.Name{CommonName: c.name})
		certificate, pairErr := tls.X509KeyPair(pair.Cert, pair.Key)
		if err != nil || pairErr != nil {
			t.Fatal(err, pairErr)
		}
		in := httptest.NewRequest(http.MethodGet, "/apis/views.tenantgate.io/v1alpha1/projects", nil)
		out := httptest.NewRecorder()
		in.TLS = &tls.ConnectionState{PeerCertificates: []*x509.Certificate{certificate.Leaf}}
		in.Header.Set("X-Remote-User", "dora")
		in.Header.Set("X-Remote-Extra-Tenantgate.io%2ftenant", "acme")
		if handler.ServeHTTP(out, in); !strings.Contains(out.Body.String(), c.want) ||
			strings.Contains(out.Body.String(), "acme-web") {
			t.Errorf("%s: got %s", c.name, out.Body)
		}
	}
}
