package views

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/tenantgate/tenantgate/internal/state/cluster"
)

// Proxy knows the API server's front proxy, the only client whose word on a user counts.
type Proxy struct{ settings atomic.Pointer[proxySettings] }

type proxySettings struct {
	roots *x509.CertPool
	// With no names, any certificate of the roots will do, as in Kubernetes.
	names []string
}

// FollowProxy reads what the API server publishes for extensions, until ctx ends.
func FollowProxy(ctx context.Context, api *cluster.Cluster, log *slog.Logger) *Proxy {
	p := &Proxy{}
	api.WatchKind(ctx, cluster.KindWatch{
		Kind:          corev1.SchemeGroupVersion.WithKind("ConfigMap"),
		FieldSelector: "metadata.namespace=kube-system,metadata.name=extension-apiserver-authentication",
		Deliver: func(object *unstructured.Unstructured, exists bool) {
			data, _, _ := unstructured.NestedStringMap(object.Object, "data")
			if !exists || !p.trust(data) {
				p.settings.Store(nil)
				log.Error("the views trust nobody: kube-apiserver needs --requestheader-client-ca-file and " +
					"--proxy-client-cert-file")
			}
		},
	})
	return p
}

func (p *Proxy) trust(data map[string]string) bool {
	settings := &proxySettings{roots: x509.NewCertPool()}
	if !settings.roots.AppendCertsFromPEM([]byte(data["requestheader-client-ca-file"])) ||
		json.Unmarshal([]byte(cmp.Or(data["requestheader-allowed-names"], "[]")), &settings.names) != nil {
		return false
	}
	p.settings.Store(settings)
	return true
}

func (p *Proxy) signed(state *tls.ConnectionState) bool {
	settings := p.settings.Load()
	if settings == nil || state == nil || len(state.PeerCertificates) == 0 {
		return false
	}
	leaf := state.PeerCertificates[0]
	options := x509.VerifyOptions{
		Roots: settings.roots, Intermediates: x509.NewCertPool(),
		KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}
	for _, intermediate := range state.PeerCertificates[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	_, err := leaf.Verify(options)
	return err == nil && (len(settings.names) == 0 || slices.Contains(settings.names, leaf.Subject.CommonName))
}

// The aggregator always sends these headers, whatever its own flags accept.
func (p *Proxy) authenticate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		who := &user.DefaultInfo{
			Name: in.Header.Get("X-Remote-User"), Groups: in.Header.Values("X-Remote-Group"),
			Extra: map[string][]string{},
		}
		if !p.signed(in.TLS) || who.Name == "" {
			fail(out, apierrors.NewUnauthorized("only the API server's front proxy may call"))
			return
		}
		for header, values := range in.Header {
			if escaped, isExtra := strings.CutPrefix(strings.ToLower(header), "x-remote-extra-"); isExtra {
				key, _ := url.PathUnescape(escaped)
				who.Extra[key] = values
			}
		}
		next.ServeHTTP(out, in.WithContext(request.WithUser(in.Context(), who)))
	})
}
