package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"path"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/internal/serving/gateway/space"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// errand is a request about one cluster-scoped object, which the gateway makes in the caller's name.
type errand struct {
	verb     string
	resource schema.GroupVersionResource
	name     string
	query    url.Values
	body     []byte
}

var methods = map[string]string{
	"get": http.MethodGet, "create": http.MethodPost, "patch": http.MethodPatch, "delete": http.MethodDelete,
}

// run is authorized, admitted and audited as the caller's own request. A patch is a merge patch.
func (g *Gateway) run(r *request, e errand) (*object, error) {
	request := authorizer.AttributesRecord{
		User: r.attributes.User, ResourceRequest: true, Verb: e.verb, Name: e.name,
		APIGroup: e.resource.Group, APIVersion: e.resource.Version, Resource: e.resource.Resource,
	}
	if e.resource.GroupResource() == namespaces {
		request.Namespace = e.name
	}
	via, err := g.transportFor(r.in.Context(), r, request)
	if err != nil {
		return nil, err
	}
	call, err := http.NewRequestWithContext(r.in.Context(), methods[e.verb],
		g.upstream.url(path.Join(collectionPath(request, ""), e.name), e.query), bytes.NewReader(e.body))
	if err != nil {
		return nil, err
	}
	call.Header = http.Header{"Accept": {runtime.ContentTypeJSON}, "Content-Type": {runtime.ContentTypeJSON}}
	if e.verb == "patch" {
		call.Header.Set("Content-Type", string(types.MergePatchType))
	}
	response, err := send(via, r.signed(call), callersError)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	r.passWarnings(response)
	content, err := readObject(response)
	if err != nil {
		return nil, err
	}
	var answer object
	return &answer, json.Unmarshal(content, &answer)
}

// createDefault creates a space's namespace "default" for the first request that names it. The caller must be one who
// may create namespaces. An operator who only looks creates nothing.
func (g *Gateway) createDefault(r *request) error {
	a, names := &r.attributes, r.out.names
	if r.space == "" || r.space == space.All || r.ownNamespace != metav1.NamespaceDefault ||
		r.view.NamespaceCalled(r.space, metav1.NamespaceDefault) != nil ||
		a.Verb == "delete" || a.IsReadOnly() && r.view.Caller.IsSystem() {
		return nil
	}
	_, mayCreate, err := r.view.MayCreateNamespaces(r.in.Context(), r.view.Caller, r.view.Tenant(r.space))
	if !mayCreate {
		return err
	}
	body, err := json.Marshal(&object{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"},
		ObjectMeta: metav1.ObjectMeta{Name: a.Namespace, Labels: names.NamespaceLabels(metav1.NamespaceDefault)},
	})
	if err != nil {
		return err
	}
	_, err = g.run(r, errand{verb: "create", resource: namespaces.WithVersion("v1"), body: body})
	switch {
	case err == nil || apierrors.IsAlreadyExists(err):
		g.await(r.in.Context(), func(s *tenancy.Snapshot) bool { return s.Namespace(a.Namespace) != nil })
	case !a.IsReadOnly() && isDefinite(err):
		return refusal.DefaultMissing.With(statusOf(err).Message)
	case !a.IsReadOnly():
		return err
	}
	return nil
}

// await waits briefly until the snapshot shows the effect of a write, so that the client's next request can rely on it.
func (g *Gateway) await(ctx context.Context, isDone func(*tenancy.Snapshot) bool) {
	_ = wait.PollUntilContextTimeout(
		ctx,
		10*time.Millisecond,
		5*time.Second,
		true,
		func(context.Context) (bool, error) {
			snapshot, err := g.Source.Snapshot()
			return err == nil && isDone(snapshot), err
		},
	)
}
