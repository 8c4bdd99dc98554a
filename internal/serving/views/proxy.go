package views

import (
	"context"
	"crypto/x509"
	"errors"
	"log/slog"
	"net/http"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/request/headerrequest"
	x509request "k8s.io/apiserver/pkg/authentication/request/x509"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/tenantgate/tenantgate/internal/state/cluster"
)

// The aggregator always sends these headers. The header names in the ConfigMap are those that the API server itself
// accepts, and may differ.
var (
	userHeaders         = headerrequest.StaticStringSlice{"X-Remote-User"}
	uidHeaders          = headerrequest.StaticStringSlice{} // no view depends on the UID
	groupHeaders        = headerrequest.StaticStringSlice{"X-Remote-Group"}
	extraHeaderPrefixes = headerrequest.StaticStringSlice{"X-Remote-Extra-"}
)

// Proxy authenticates the API server's front proxy. It is the only client that may say who the user is.
// The zero value refuses every request.
type Proxy struct {
	// current is nil while there is no valid configuration. It is replaced as a whole, so that no request is checked
	// against the CA of one configuration and the allowed names of another.
	current atomic.Pointer[authenticator.Request]
}

// FollowProxy watches the ConfigMap in which the API server publishes its front proxy's CA, until ctx ends.
func FollowProxy(ctx context.Context, api *cluster.Cluster, log *slog.Logger) *Proxy {
	p := &Proxy{}
	api.WatchKind(ctx, cluster.KindWatch{
		Kind:          corev1.SchemeGroupVersion.WithKind("ConfigMap"),
		FieldSelector: "metadata.namespace=kube-system,metadata.name=extension-apiserver-authentication",
		Deliver: func(configMap *unstructured.Unstructured, exists bool) {
			if err := p.configure(configMap, exists); err != nil {
				log.Error("the views refuse every request: kube-apiserver needs --requestheader-client-ca-file and "+
					"--proxy-client-cert-file", "object", "ConfigMap kube-system/"+configMap.GetName(), "cause", err)
			}
		},
	})
	return p
}

// configure applies the ConfigMap. If it is deleted or invalid, the previous configuration is dropped too: its CA may
// have been withdrawn.
func (p *Proxy) configure(configMap *unstructured.Unstructured, exists bool) error {
	if !exists {
		p.current.Store(nil)
		return errors.New("the ConfigMap was deleted")
	}
	data, _, _ := unstructured.NestedStringMap(configMap.Object, "data")
	next, err := newProxyAuthenticator(data)
	if err != nil {
		p.current.Store(nil)
		return err
	}
	p.current.Store(&next)
	return nil
}

func newProxyAuthenticator(data map[string]string) (authenticator.Request, error) {
	options := x509request.DefaultVerifyOptions()
	// Roots must never be nil, which would mean the host's CAs.
	options.Roots = x509.NewCertPool()
	if !options.Roots.AppendCertsFromPEM([]byte(data["requestheader-client-ca-file"])) {
		return nil, errors.New("requestheader-client-ca-file holds no PEM certificate")
	}
	// The API server always publishes this key with the CA, so a missing key is an error. It publishes "[]" if
	// --requestheader-allowed-names is not set. As in Kubernetes, that allows every certificate that the CA signed.
	var allowedNames headerrequest.StaticStringSlice
	if json.Unmarshal([]byte(data["requestheader-allowed-names"]), &allowedNames) != nil || allowedNames == nil {
		return nil, errors.New("requestheader-allowed-names is missing, or is not a JSON list of strings")
	}
	return headerrequest.NewDynamicVerifyOptionsSecure(x509request.StaticVerifierFn(options), allowedNames,
		userHeaders, uidHeaders, groupHeaders, extraHeaderPrefixes), nil
}

// authenticate puts the user into the request's context, or answers 401.
func (p *Proxy) authenticate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		who, ok := p.userOf(in)
		if !ok {
			fail(out, apierrors.NewUnauthorized("only the API server's front proxy may call"))
			return
		}
		next.ServeHTTP(out, in.WithContext(request.WithUser(in.Context(), who)))
	})
}

func (p *Proxy) userOf(in *http.Request) (user.Info, bool) {
	current := p.current.Load()
	if current == nil {
		return nil, false
	}
	response, ok, err := (*current).AuthenticateRequest(in)
	if !ok || err != nil {
		return nil, false
	}
	return response.User, true
}
