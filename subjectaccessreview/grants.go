package subjectaccessreview

import (
	"cmp"

	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// These methods ask about the caller's grants, and may call Keystone. A failed look-up does not end the review, because
// another grant may still allow the request. It is kept in lookupErr, and reported if the request is not allowed.

// granted returns a grant of the caller's that covers a request in the target's place.
func (r *request) granted(request authorizer.Attributes) (tenancy.Grant, bool) {
	return r.keepError(r.view.Granted(r.ctx, r.view.Caller, r.place, request))
}

func (r *request) owns(tenant *tenancy.Tenant) (tenancy.Grant, bool) {
	return r.keepError(r.view.Owns(r.ctx, r.view.Caller, tenant))
}

func (r *request) mayCreateNamespaces(tenant *tenancy.Tenant) (tenancy.Grant, bool) {
	return r.keepError(r.view.MayCreateNamespaces(r.ctx, r.view.Caller, tenant))
}

func (r *request) mayKnowOfTarget() bool {
	mayKnow, err := r.view.MayKnowOf(r.ctx, r.view.Caller, r.place)
	r.lookupErr = cmp.Or(r.lookupErr, err)
	return mayKnow
}

func (r *request) exemptFromRego(place tenancy.Place) (fromTenant, fromSystem bool) {
	fromTenant, fromSystem, err := r.view.ExemptFromRego(r.ctx, place)
	r.lookupErr = cmp.Or(r.lookupErr, err)
	return fromTenant, fromSystem
}

func (r *request) keepError(grant tenancy.Grant, found bool, err error) (tenancy.Grant, bool) {
	r.lookupErr = cmp.Or(r.lookupErr, err)
	return grant, found
}
