package console

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path"

	"github.com/go-chi/chi/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kube"
	"github.com/tenantgate/tenantgate/internal/serving/insights"
)

const (
	ourAPI        = "/apis/" + v1alpha1.Group + "/v1alpha1"
	viewsAPI      = "/apis/" + v1alpha1.ViewsGroup + "/v1alpha1"
	rbacAPI       = "/apis/rbac.authorization.k8s.io/v1"
	namespacesAPI = "/api/v1/namespaces"
	tenantsAPI    = ourAPI + "/tenants"

	// maxListed is the most objects of one kind that a page shows.
	maxListed = 500
	// With pagesAtOnce, this bounds the memory that one tenant can make the console use.
	maxReplySize = 4 << 20
)

// call is a request to the gateway.
type call struct {
	method, path string
	query        url.Values
	accept       string
	body         []byte
}

func inNamespace(api, namespace, resource string) string {
	return path.Join(api, "namespaces", namespace, resource)
}

// send is the console's only way to the cluster. It decodes the reply as a T, and also returns the server's warnings.
func send[T any](v *visit, c call) (_ *T, warnings []string, _ error) {
	// The gateway's own routers must not take the console's route for theirs.
	ctx := context.WithValue(v.in.Context(), chi.RouteCtxKey, nil)
	request, err := http.NewRequestWithContext(ctx, c.method, withQuery(c.path, c.query), bytes.NewReader(c.body))
	if err != nil {
		return nil, nil, err
	}
	request.RemoteAddr = v.in.RemoteAddr
	request.Header = http.Header{
		"Authorization": {"Bearer " + v.signIn.Token}, "User-Agent": {"tenantgate-console"},
		"Accept": {c.accept + "application/json"}, "Content-Type": {"application/json"},
	}
	if c.method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := kube.InProcess{Handler: v.console.Gateway, MaxSize: maxReplySize}.RoundTrip(request)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode >= http.StatusMultipleChoices {
		refused := &apierrors.StatusError{}
		if json.NewDecoder(response.Body).Decode(&refused.ErrStatus) != nil || refused.ErrStatus.Code == 0 {
			return nil, nil, fmt.Errorf("%s %s: HTTP %d", c.method, c.path, response.StatusCode)
		}
		return nil, nil, refused
	}
	parsed, _ := utilnet.ParseWarningHeaders(response.Header["Warning"]) // the API server's are well-formed
	for _, warning := range parsed {
		warnings = append(warnings, warning.Text)
	}
	reply := new(T)
	return reply, warnings, json.NewDecoder(response.Body).Decode(reply)
}

func fetch[T any](v *visit, address string, query url.Values) (*T, error) {
	reply, _, err := send[T](v, call{method: http.MethodGet, path: address, query: query})
	return reply, err
}

func ask[T any](v *visit, question string, query url.Values) (*T, error) {
	return fetch[T](v, insights.Prefix+question, query)
}

// get takes a name that the user may have typed. No such name can make the address that of a collection.
func get[T any](v *visit, collection, name string) (*T, error) {
	if name != path.Base(name) || name == "/" {
		return nil, errNoSuchPage
	}
	return fetch[T](v, collection+"/"+name, nil)
}

// listing is the start of a collection.
type listing[T any] struct {
	metav1.ListMeta `json:"metadata"`
	Items           []T `json:"items"`
}

func list[T any](v *visit, collection string) (*listing[T], error) {
	return fetch[listing[T]](v, collection, url.Values{"limit": {fmt.Sprint(maxListed)}})
}

func (v *visit) tenant() (*v1alpha1.Tenant, error) {
	if v.Org.Standing == insights.Guest {
		return nil, errNotOffered
	}
	return get[v1alpha1.Tenant](v, tenantsAPI, v.Org.Name)
}
