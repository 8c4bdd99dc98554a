package admission

import (
	"cmp"

	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// These methods ask about the caller's grants, and may call Keystone. A failed look-up does not end the review, because
// the grants that were found may be enough. It is kept in lookupErr, and reported if the write is refused.

func (r *request) ownsTenant(view *tenancy.Resolver, tenant *tenancy.Tenant) bool {
	return r.owns(view, tenancy.Place{Tenant: tenant})
}

// owns takes a view, because ownership is often judged with an object of the review added to the snapshot.
func (r *request) owns(view *tenancy.Resolver, place tenancy.Place) bool {
	return r.keepError(view.OwnsPlace(r.ctx, r.view.Caller, place))
}

func (r *request) isGranted(place tenancy.Place, request authorizer.Attributes) bool {
	return r.keepError(r.view.Granted(r.ctx, r.view.Caller, place, request))
}

func (r *request) mayCreateNamespaces(tenant *tenancy.Tenant) bool {
	return r.keepError(r.view.MayCreateNamespaces(r.ctx, r.view.Caller, tenant))
}

func (r *request) mayKnowOf(place tenancy.Place) bool {
	mayKnow, err := r.view.MayKnowOf(r.ctx, r.view.Caller, place)
	r.lookupErr = cmp.Or(r.lookupErr, err)
	return mayKnow
}

func (r *request) holdings(place tenancy.Place) []tenancy.Grant {
	grants, err := r.view.Holdings(r.ctx, r.view.Caller, place)
	r.lookupErr = cmp.Or(r.lookupErr, err)
	return grants
}

func (r *request) exemptFromRego() (fromTenant, fromSystem bool) {
	fromTenant, fromSystem, err := r.view.ExemptFromRego(r.ctx, r.place)
	r.lookupErr = cmp.Or(r.lookupErr, err)
	return fromTenant, fromSystem
}

func (r *request) keepError(_ tenancy.Grant, found bool, err error) bool {
	r.lookupErr = cmp.Or(r.lookupErr, err)
	return found
}
