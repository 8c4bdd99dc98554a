package admission

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// doubt refuses a write whose rules are not known, because a Tenant, its class or a Namespace is broken or missing.
// The guards after it can therefore assume that a namespace without a usable tenant is the system's.
func doubt(r *request) error {
	if caller := r.view.Caller.Tenant; !caller.IsSystem() && caller.Broken != nil {
		return refuse(caller.Inactive())
	}
	if r.resource == namespaces && r.creates() {
		return doubtNewNamespace(r)
	}
	switch namespace := r.place.Namespace; {
	case r.place.IsTenantNamespace() && r.place.Tenant.ClassFault() != nil && !r.maintainsEndpoints():
		return r.place.Tenant.ClassFault()
	case !r.place.InDoubt():
		return nil
	case namespace.Broken != nil:
		return refusal.NamespaceBroken.With(namespace.Name)
	case r.maintainsEndpoints():
		return nil
	case r.place.Tenant == nil:
		return refusal.TenantMissing.With(namespace.Name, namespace.Space)
	}
	return refuse(r.place.Tenant.Inactive())
}

func doubtNewNamespace(r *request) error {
	c, err := decode[corev1.Namespace](r)
	if err != nil {
		return err
	}
	tenant := r.view.Tenant(c.new.Labels[v1alpha1.TenantKey])
	if tenant != nil && tenant.Broken != nil && c.new.Name != v1alpha1.Home(tenant.Name) {
		return refuse(tenant.Inactive())
	}
	return nil
}

// maintainsEndpoints recognises a controller's update of endpoints. It is admitted, so that running pods stay reachable
// and their old addresses do not lead to another tenant's pods. No field of a Tenant limits such an update.
// A RegoPolicy could, so the update is refused if the Tenant is missing and its home has any.
func (r *request) maintainsEndpoints() bool {
	return r.view.Caller.IsSystem() && r.updates() && (r.resource == endpoints || r.resource == endpointSlices) &&
		(r.place.Tenant != nil || r.view.Rego().Count(v1alpha1.Home(r.place.Namespace.Space)) == 0)
}
