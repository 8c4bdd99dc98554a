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
	view     tenancy.Resolver
	// namespace is the one acted on, whether or not it exists; empty for the cluster.
	namespace string
	place     tenancy.Place
	verdict   rego.Verdict
	// lookupErr is set if the caller may hold grants that could not be looked up.
	lookupErr error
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
	if r.view, err = tenancy.NewResolver(ctx, source, r.GetUser(), r.namespace, false); err != nil {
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
	case r.view.Tenant(r.ownerOfTarget()) != nil:
		return tenancy.Place{Tenant: r.view.Tenant(r.ownerOfTarget())}
	// A resource counts as namespaced unless it is known to be cluster-scoped.
	case r.resource == namespaces, !r.view.IsClusterScoped(r.resource):
		return tenancy.AllNamespaces()
	}
	return tenancy.Cluster()
}

// targetNamespace returns the namespace that the request acts on. The request's own field is not enough, because
// kubectl sends a namespace with cluster-scoped resources too.
func (r *request) targetNamespace(snapshot *tenancy.Snapshot) string {
	switch {
	case r.resource == namespaces:
		return r.GetName()
	case r.resource == clusterRoles && r.GetVerb() == "bind":
		return r.GetNamespace() // the namespace of the RoleBinding
	case snapshot.IsClusterScoped(r.resource):
		return ""
	}
	return r.GetNamespace()
}

// futureTenant returns the tenant that a missing namespace counts as part of. For a member, that is the tenant that has
// the name's prefix, so that kubectl and helm get a 404 and then create the namespace. For a system caller, a name
// without a tenant's prefix counts as the system's.
//
// A watch gets no such tenant, because it would stay open if the namespace were then created for another.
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

// connects reports whether the request opens a connection into a pod or a Service. Even a GET can then change things.
func (r *request) connects() bool {
	return r.resource.Group == "" &&
		slices.Contains([]string{"attach", "exec", "portforward", "proxy"}, r.GetSubresource())
}

// settings returns the tenant whose limits apply. That is the target's tenant, if the caller may know of the target.
// Otherwise it is the caller's own, because the refusal must not reveal another tenant's settings.
func (r *request) settings() *tenancy.Tenant {
	if r.place.Tenant != nil && r.mayKnowOfTarget() {
		return r.place.Tenant
	}
	return r.view.Caller.Tenant
}
