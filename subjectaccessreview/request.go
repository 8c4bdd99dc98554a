package subjectaccessreview

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/policies/rego"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// request is one question with all that the steps need to answer it.
type request struct {
	authorizer.Attributes
	// ctx ends with the review.
	ctx      context.Context
	source   tenancy.Source
	resource schema.GroupResource
	view     tenancy.View
	// namespace is the one acted on, whether or not it exists; empty for the cluster.
	namespace string
	place     tenancy.Place
	verdict   rego.Verdict
}

func newRequest(ctx context.Context, source tenancy.Source, attributes authorizer.Attributes) (*request, error) {
	if attributes.GetUser() == nil {
		return nil, errors.New("the request has no user")
	}
	snapshot, err := source.Snapshot()
	if err != nil {
		return nil, err
	}
	r := &request{Attributes: attributes, ctx: ctx, source: source}
	if r.IsResourceRequest() {
		r.resource = schema.GroupResource{Group: r.GetAPIGroup(), Resource: r.GetResource()}
		r.namespace = r.targetNamespace(snapshot)
	}
	if r.view, err = tenancy.Resolve(ctx, source, r.GetUser(), r.namespace, false); err != nil {
		return nil, err
	}
	r.place = r.locate()
	return r, nil
}

func (r *request) locate() tenancy.Place {
	switch {
	case r.namespace != "":
		place := r.view.PlaceOf(r.namespace)
		if place.Namespace == nil {
			place.Tenant = r.futureTenant()
		}
		return place
	case !r.IsResourceRequest(), r.resource == namespaces && r.verbIs("create"):
		return tenancy.Cluster()
	// That includes a resource which we do not know to be cluster-scoped.
	case r.resource == namespaces, !r.view.IsClusterScoped(r.resource):
		return tenancy.AllNamespaces()
	}
	return tenancy.Cluster()
}

// targetNamespace does not take the request's word for it: kubectl sends a
// namespace with cluster-scoped resources too.
func (r *request) targetNamespace(snapshot *tenancy.Snapshot) string {
	switch {
	case r.resource == namespaces:
		return r.GetName()
	case r.resource == clusterRoles && r.GetVerb() == "bind":
		return r.GetNamespace() // the binding's
	case snapshot.IsClusterScoped(r.resource):
		return ""
	}
	return r.GetNamespace()
}

// futureTenant lets a missing namespace under a member's prefix count as that
// tenant's, so that kubectl and helm get their 404 and create it. For a system
// caller, one under no prefix counts as the system's. A watch is left out: it
// would stay open when the namespace appears as somebody else's.
func (r *request) futureTenant() *tenancy.Tenant {
	if r.view.Unsure != nil || r.GetVerb() == "watch" || len(validation.IsDNS1123Label(r.namespace)) > 0 {
		return nil
	}
	switch caller, holder := r.view.Caller, r.view.PrefixHolder(r.namespace); {
	case caller.IsSystem() && r.view.PrefixOf(r.namespace) == "" && tenancy.Author(r.namespace) == "":
		return caller.Tenant
	case caller.IsSystem() || r.view.IsMember(caller, holder):
		return holder
	}
	return nil
}

// hideTarget makes the target look like a missing namespace, where nobody holds a grant.
func (r *request) hideTarget() { r.place = tenancy.Place{Name: r.namespace} }

func (r *request) verbIs(verbs ...string) bool { return slices.Contains(verbs, r.GetVerb()) }

func (r *request) reads() bool { return r.verbIs("get", "list", "watch") }

// writes includes "*", which access reviews may ask about.
func (r *request) writes() bool {
	return r.verbIs("create", "update", "patch", "delete", "deletecollection", "*")
}

// settings returns the tenant whose limits apply: the target's, if the caller
// has any standing there. A stranger is judged by its own, or the wording of
// its refusal would show another tenant's settings.
func (r *request) settings() *tenancy.Tenant {
	if r.place.Tenant != nil && r.view.MayKnowOf(r.view.Caller, r.place) {
		return r.place.Tenant
	}
	return r.view.Caller.Tenant
}
