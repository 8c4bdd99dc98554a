package admission

import (
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// fillTenant stores the operator's defaults in a new Tenant, so that a later change to them does not affect it.
func fillTenant(r *request, p *patch) error {
	c, err := decode[v1alpha1.Tenant](r)
	if err != nil || c.new.Name == v1alpha1.SystemTenant {
		return err
	}
	spec, tenant := c.new.Spec, &tenancy.Tenant{Spec: c.new.Spec}
	spec.Quota, spec.DefaultRequests = r.view.Quota(tenant), r.view.DefaultRequests(tenant)
	if caller := r.view.Caller; caller.Tenant != nil && !caller.IsSystem() {
		// A self-service Tenant with other settings is left as it is, for the ownership guard to refuse.
		if !equality.Semantic.DeepEqual(c.new.Spec, v1alpha1.TenantSpec{Owners: spec.Owners}) {
			return nil
		}
		spec = r.view.SelfServiceSpec(caller)
		spec.Owners = c.new.Spec.Owners
		if len(spec.Owners) == 0 {
			spec.Owners = []v1alpha1.Subject{subjectOf(caller, &tenancy.Tenant{Name: c.new.Name})}
		}
	}
	if !equality.Semantic.DeepEqual(spec, c.new.Spec) {
		p.add("/spec", spec)
	}
	return nil
}
