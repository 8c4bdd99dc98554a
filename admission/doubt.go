package admission

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

var (
	endpoints      = schema.GroupResource{Resource: "endpoints"}
	endpointSlices = schema.GroupResource{Group: "discovery.k8s.io", Resource: "endpointslices"}
)

// doubt refuses a write whose rules are not known, because a Tenant or a Namespace is broken or missing.
// The guards after it can take a namespace that is no sound tenant's for the system's.
func doubt(r *request) error {
	if caller := r.view.Caller.Tenant; !caller.IsSystem() && caller.Broken != nil {
		return refuse("%v", caller.Inactive())
	}
	if r.resource == namespaces && r.creates() {
		return doubtNewNamespace(r)
	}
	switch namespace := r.place.Namespace; {
	case !r.place.InDoubt():
		return nil
	case namespace.Broken != nil:
		return refuse(
			`namespace %q is misconfigured: ask the cluster's operator to mend it; "tenantgate doctor" says how`,
			namespace.Name)
	case r.maintainsEndpoints():
		return nil
	case r.place.Tenant == nil:
		return refuse("namespace %q belongs to tenant %q, which does not exist: "+
			"ask the cluster's operator to create the Tenant, or to move the namespace", namespace.Name,
			namespace.Space)
	}
	return refuse("%v", r.place.Tenant.Inactive())
}

func doubtNewNamespace(r *request) error {
	c, err := decode[corev1.Namespace](r)
	if err != nil {
		return err
	}
	tenant := r.view.Tenant(c.new.Labels[v1alpha1.TenantKey])
	if tenant != nil && tenant.Broken != nil && c.new.Name != v1alpha1.Home(tenant.Name) {
		return refuse("%v", tenant.Inactive())
	}
	return nil
}

// maintainsEndpoints keeps running pods reachable, and their old addresses from leading to a neighbour's pods.
// No field of a Tenant limits such an update. A missing tenant's Rego could, and cannot be run.
func (r *request) maintainsEndpoints() bool {
	return r.view.Caller.IsSystem() && r.updates() && (r.resource == endpoints || r.resource == endpointSlices) &&
		(r.place.Tenant != nil || r.view.Rego().Count(v1alpha1.Home(r.place.Namespace.Space)) == 0)
}
