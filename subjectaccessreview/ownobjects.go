package subjectaccessreview

import (
	"cmp"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// ownerOfTarget returns the tenant whose own cluster-scoped object the request is about, or "". For a system caller,
// such an object lies in the cluster like any other.
func (r *request) ownerOfTarget() string {
	owner := tenancy.OwnerOf(r.resource, r.GetName())
	if owner == "" || r.view.Caller.IsSystem() || !r.view.IsClusterScoped(r.resource) {
		return ""
	}
	return owner
}

// Only admission can keep a CRD's or a volume's content within the tenant, and count it.
func (r *request) ownObjectsAreUnchecked() bool {
	return !r.view.AdmissionActive() || r.view.OwnObjectsUnseen()
}

func writesOwnObjectUnseen(r *request) bool {
	return r.writes() && r.ownerOfTarget() != "" && r.ownObjectsAreUnchecked()
}

// writeOwnObject answers a write of a CRD or a PersistentVolume that the tenant's settings rule out, and one that has
// no name yet. It passes the others on, to be decided like a request in all of the owner's namespaces.
func writeOwnObject(r *request) *answer {
	if r.verbIs("create") && r.GetName() == "" {
		return createOwnObject(r)
	}
	// A tenant whose allowance has been withdrawn can still clean up.
	if owner := r.place.Tenant; owner != nil && !r.verbIs("delete") && r.mayKnowOfTarget() {
		if err := owner.CheckMayOwn(r.resource); err != nil {
			return deny(err)
		}
	}
	return nil
}

// createOwnObject allows a caller that may create such an object for any tenant. The review does not have the new name,
// so admission checks the grant again for the tenant in the name.
func createOwnObject(r *request) *answer {
	if answer := r.byGrant(); answer != nil {
		return answer // the operator lets this caller create the cluster's own
	}
	var refused error
	for tenant := range r.view.Memberships(r.view.Caller) {
		if tenant.Inactive() != nil || tenant.CheckMayOwn(r.resource) != nil {
			continue
		} else if r.ownObjectsAreUnchecked() {
			return deny(refusal.OwnObjectsUnchecked.With())
		}
		aboveCeiling := r.view.CheckCeiling(tenant, r.Attributes)
		grant, ok := r.keepError(r.view.Granted(r.ctx, r.view.Caller, tenancy.Place{Tenant: tenant}, r.Attributes))
		if ok && aboveCeiling == nil {
			return allowBy(grant)
		}
		refused = cmp.Or[error](refused, aboveCeiling,
			refusal.OwnObjectNeedsGrant.With(r.resource.Resource, tenant.Name, v1alpha1.Home(tenant.Name)))
	}
	return deny(cmp.Or(refused, r.view.Caller.Tenant.CheckMayOwn(r.resource)))
}
