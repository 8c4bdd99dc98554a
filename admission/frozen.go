package admission

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// frozen refuses a tenant caller's write if its own tenant or the object's is read-only, or has no usable class.
// Authorization refuses those writes too, but the API server caches an allow, and cannot tell whose a new namespace is.
func frozen(r *request) error {
	if r.view.Caller.IsSystem() {
		return nil
	}
	if err := r.view.Caller.Tenant.Frozen(); err != nil {
		return err
	}
	tenant, err := r.tenantOfObject()
	if err != nil || tenant == nil {
		return err
	}
	return tenant.Frozen()
}

// tenantOfObject returns the tenant that the object belongs to, or nil. The ownership guard must have run, so that a
// tenant caller cannot have chosen the label of a namespace.
func (r *request) tenantOfObject() (*tenancy.Tenant, error) {
	if r.resource != namespaces && r.resource != tenants {
		_, owner, err := r.ownerOfObject()
		return cmp.Or(r.place.Tenant, owner), err
	}
	c, err := decode[metav1.PartialObjectMetadata](r)
	if err != nil {
		return nil, err
	}
	object := &c.old
	if r.creates() {
		object = &c.new
	}
	if r.resource == tenants {
		return r.view.Tenant(object.Name), nil
	}
	return r.view.Tenant(object.Labels[v1alpha1.TenantKey]), nil
}
