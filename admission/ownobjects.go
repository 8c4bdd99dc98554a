package admission

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// ownObjects finishes the authorization of a tenant caller's CRD or PersistentVolume, now that its name is known.
func ownObjects(r *request) error {
	if r.view.Caller.IsSystem() {
		return nil
	}
	name, owner, err := r.ownerOfObject()
	if err != nil {
		return err
	}
	create := authorizer.AttributesRecord{
		User: r.view.Caller.User, ResourceRequest: true, Verb: "create",
		APIGroup: r.resource.Group, Resource: r.resource.Resource, Name: name,
	}
	place := tenancy.Place{Tenant: owner}
	switch {
	case tenancy.OwnerOf(r.resource, name) == "" && (r.updates() || r.isGranted(tenancy.Cluster(), create)):
		return nil // the operator lets this caller write the cluster's own
	// Another tenant and a missing one get the same refusal.
	case owner == nil || !r.mayKnowOf(place):
		return refusal.NameNotOwn.With(r.resource.Resource, name, r.view.Caller.Tenant.Name)
	}
	if err := cmp.Or(owner.Inactive(), owner.CheckMayOwn(r.resource)); err != nil || r.updates() {
		return err
	}
	if !r.isGranted(place, create) {
		return refusal.OwnObjectNeedsGrant.With(r.resource.Resource, owner.Name, v1alpha1.Home(owner.Name))
	}
	return r.view.CheckCeiling(owner, create)
}

// ownerOfObject returns the name of a cluster-scoped object, and the tenant whose own it is, or nil.
func (r *request) ownerOfObject() (name string, owner *tenancy.Tenant, _ error) {
	if r.namespace != "" {
		return "", nil, nil
	}
	// The review of a collection's deletion has no name.
	if name = r.Name; name == "" && tenancy.IsOwnedByName(r.resource) {
		c, err := decode[metav1.PartialObjectMetadata](r)
		if err != nil {
			return "", nil, err
		}
		if name = c.new.Name; r.deletes() {
			name = c.old.Name
		}
	}
	return name, r.view.Tenant(tenancy.OwnerOf(r.resource, name)), nil
}

// ownerToJudge returns the tenant whose own object a tenant caller writes, or nil.
func (r *request) ownerToJudge() (*tenancy.Tenant, error) {
	if r.view.Caller.IsSystem() {
		return nil, nil
	}
	_, owner, err := r.ownerOfObject()
	return owner, err
}
