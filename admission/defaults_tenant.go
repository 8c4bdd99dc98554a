package admission

import (
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// fillTenant gives a new Tenant the default class. A Tenant without a class gets the operator's default quota and
// requests instead, so that a later change to those does not affect it.
func fillTenant(r *request, p *patch) error {
	c, err := decode[v1alpha1.Tenant](r)
	if err != nil || c.new.Name == v1alpha1.SystemTenant {
		return err
	}
	spec := c.new.Spec
	if caller := r.view.Caller; caller.Tenant != nil && !caller.IsSystem() {
		spec = selfServiceSpec(r, &c.new)
	} else if spec.Class == "" {
		if spec.Class, err = r.view.DefaultClass(); err != nil {
			return err
		}
		// A setting in the Tenant would override its class for ever.
		if tenant := (&tenancy.Tenant{Spec: spec}); spec.Class == "" {
			spec.Quota, spec.DefaultRequests = r.view.Quota(tenant), r.view.DefaultRequests(tenant)
		}
	}
	if !equality.Semantic.DeepEqual(spec, c.new.Spec) {
		p.add("/spec", spec)
	}
	return nil
}

func selfServiceSpec(r *request, object *v1alpha1.Tenant) v1alpha1.TenantSpec {
	owners := object.Spec.Owners
	// A Tenant with other settings is left as it is, for the ownership guard to refuse.
	if !equality.Semantic.DeepEqual(object.Spec, v1alpha1.TenantSpec{Owners: owners}) {
		return object.Spec
	}
	spec := r.view.SelfServiceSpec(r.view.Caller)
	if spec.Owners = owners; len(owners) == 0 {
		spec.Owners = []v1alpha1.Subject{subjectOf(r.view.Caller, &tenancy.Tenant{Name: object.Name})}
	}
	return spec
}
