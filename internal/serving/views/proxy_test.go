package views

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/pki"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const (
	caKey    = "requestheader-client-ca-file"
	namesKey = "requestheader-allowed-names"
)

func newCA(t *testing.T, validity time.Duration) *pki.Authority {
	t.Helper()
	// All CAs have one name, so that only the signature tells them apart.
	ca, err := pki.NewAuthority("front", validity)
	if err != nil {
		t.Fatal(err)
	}
	return ca
}

func connectionWith(t *testing.T, issue func() (pki.Pair, error)) *tls.ConnectionState {
	t.Helper()
	pair, err := issue()
	if err != nil {
		t.Fatal(err)
	}
	certificate, err := tls.X509KeyPair(pair.Cert, pair.Key)
	if err != nil {
		t.Fatal(err)
	}
	return &tls.ConnectionState{PeerCertificates: []*x509.Certificate{certificate.Leaf}}
}

func clientOf(t *testing.T, ca *pki.Authority, name string) *tls.ConnectionState {
	t.Helper()
	return connectionWith(t, func() (pki.Pair, error) { return ca.Client(pkix.Name{CommonName: name}) })
}

func configMapOf(data map[string]any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"data": data}}
}

func proxyFor(t *testing.T, data map[string]any) *Proxy {
	t.Helper()
	proxy := &Proxy{}
	if err := proxy.configure(configMapOf(data), true); err != nil {
		t.Fatal(err)
	}
	return proxy
}

// listProjects is a request by dora of acme, who has access to acme-data and not to acme-web.
func listProjects(connection *tls.ConnectionState) *http.Request {
	in := httptest.NewRequest(http.MethodGet, "/apis/views.tenantgate.io/v1alpha1/projects", nil)
	in.TLS = connection
	in.Header.Set("X-Remote-User", "dora")
	in.Header.Set("X-Remote-Extra-Tenantgate.io%2ftenant", "acme")
	return in
}

func serve(t *testing.T, proxy *Proxy, in *http.Request) *httptest.ResponseRecorder {
	t.Helper()
	out := httptest.NewRecorder()
	Handler(t.Context(), testworld.New(t, tenancy.Options{}), nil, nil, proxy).ServeHTTP(out, in)
	return out
}

func wantStatus(t *testing.T, proxy *Proxy, in *http.Request, want int) {
	t.Helper()
	out := serve(t, proxy, in)
	body := out.Body.String()
	showsOwn, showsOther := strings.Contains(body, `"name":"acme-data"`), strings.Contains(body, "acme-web")
	if out.Code != want || showsOwn != (want == http.StatusOK) || showsOther {
		t.Errorf("got %d %s, want %d", out.Code, body, want)
	}
}

func TestOnlyTheFrontProxyIsBelieved(t *testing.T) {
	front, other, expired := newCA(t, time.Hour), newCA(t, time.Hour), newCA(t, -time.Minute)
	// A serving certificate is always called "tenantgate".
	named := proxyFor(t, map[string]any{
		caKey: string(front.Cert) + string(expired.Cert), namesKey: `["proxy", "tenantgate"]`,
	})
	anyName := proxyFor(t, map[string]any{caKey: string(front.Cert), namesKey: "[]"})
	server := connectionWith(t, func() (pki.Pair, error) { return front.Server("localhost") })
	withOwnCA := clientOf(t, other, "proxy")
	withOwnCA.PeerCertificates = append(withOwnCA.PeerCertificates,
		connectionWith(t, func() (pki.Pair, error) { return other.Pair, nil }).PeerCertificates...)

	for name, c := range map[string]struct {
		proxy      *Proxy
		connection *tls.ConnectionState
		want       int
	}{
		"the front proxy":                    {named, clientOf(t, front, "proxy"), http.StatusOK},
		"no TLS":                             {named, nil, http.StatusUnauthorized},
		"no client certificate":              {named, &tls.ConnectionState{}, http.StatusUnauthorized},
		"another CA":                         {named, clientOf(t, other, "proxy"), http.StatusUnauthorized},
		"another CA, sent in the chain":      {named, withOwnCA, http.StatusUnauthorized},
		"a name that is not allowed":         {named, clientOf(t, front, "user"), http.StatusUnauthorized},
		"an expired certificate":             {named, clientOf(t, expired, "proxy"), http.StatusUnauthorized},
		"a serving certificate":              {named, server, http.StatusUnauthorized},
		"an empty list of names":             {anyName, clientOf(t, front, "user"), http.StatusOK},
		"an empty list of names, another CA": {anyName, clientOf(t, other, "user"), http.StatusUnauthorized},
		"no configuration yet":               {&Proxy{}, clientOf(t, front, "proxy"), http.StatusUnauthorized},
	} {
		t.Run(name, func(t *testing.T) { wantStatus(t, c.proxy, listProjects(c.connection), c.want) })
	}
	t.Run("no user header", func(t *testing.T) {
		in := listProjects(clientOf(t, front, "proxy"))
		in.Header.Del("X-Remote-User")
		wantStatus(t, named, in, http.StatusUnauthorized)
	})
}

func TestChangedConfigurationEndsTheOldTrust(t *testing.T) {
	front := newCA(t, time.Hour)
	ca, connection := string(front.Cert), clientOf(t, front, "proxy")
	good := map[string]any{caKey: ca, namesKey: `["proxy"]`}
	for name, c := range map[string]struct {
		data      map[string]any
		deleted   bool
		wantError string
	}{
		"deleted":      {data: good, deleted: true, wantError: "deleted"},
		"no data":      {wantError: caKey},
		"broken CA":    {data: map[string]any{caKey: ca[:len(ca)/2]}, wantError: caKey},
		"broken names": {data: map[string]any{caKey: ca, namesKey: "proxy"}, wantError: namesKey},
		"no names":     {data: map[string]any{caKey: ca}, wantError: namesKey},
		"null names":   {data: map[string]any{caKey: ca, namesKey: "null"}, wantError: namesKey},
		"a new CA":     {data: map[string]any{caKey: string(newCA(t, time.Hour).Cert), namesKey: `["proxy"]`}},
		"new names":    {data: map[string]any{caKey: ca, namesKey: `["next"]`}},
	} {
		t.Run(name, func(t *testing.T) {
			proxy := proxyFor(t, good)
			wantStatus(t, proxy, listProjects(connection), http.StatusOK)

			err := proxy.configure(configMapOf(c.data), !c.deleted)
			if (err != nil) != (c.wantError != "") || err != nil && !strings.Contains(err.Error(), c.wantError) {
				t.Errorf("got error %v, want %q", err, c.wantError)
			}
			wantStatus(t, proxy, listProjects(connection), http.StatusUnauthorized)

			if err := proxy.configure(configMapOf(good), true); err != nil {
				t.Fatal(err)
			}
			wantStatus(t, proxy, listProjects(connection), http.StatusOK)
		})
	}
}

func TestHeaderNamesAreFixed(t *testing.T) {
	front := newCA(t, time.Hour)
	proxy := proxyFor(t, map[string]any{
		caKey:                            string(front.Cert),
		namesKey:                         `["proxy"]`,
		"requestheader-username-headers": `["X-Other-User"]`,
		"requestheader-group-headers":    `["X-Other-Group"]`,
	})
	in := listProjects(clientOf(t, front, "proxy"))
	in.Header.Set("X-Other-User", "admin")
	in.Header.Set("X-Other-Group", "system:masters")
	in.Header.Add("X-Remote-Group", "a")
	in.Header.Add("X-Remote-Group", "b")
	want := &user.DefaultInfo{
		Name: "dora", Groups: []string{"a", "b"}, Extra: map[string][]string{v1alpha1.TenantKey: {"acme"}},
	}
	if got, ok := proxy.userOf(in); !ok || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, ok, want)
	}
}
