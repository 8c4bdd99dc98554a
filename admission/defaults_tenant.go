package admission

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"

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
		if spec.Class != "" {
			p.warnings = append(p.warnings, fmt.Sprintf("Tenant %q gets the default class %q", c.new.Name, spec.Class))
		}
		// A setting in the Tenant would override its class for ever.
		if tenant := (&tenancy.Tenant{Spec: spec}); spec.Class == "" {
			spec.Quota, spec.DefaultRequests = r.view.Quota(tenant), r.view.DefaultRequests(tenant)
		}
	}
	return patchSpec(r, p, &c.new.Spec, &spec)
}

// patchSpec writes only the fields that differ. Encoding the others again would turn "1024Mi" into "1Gi" and drop a
// false, and the next apply of the same manifest would change them back.
func patchSpec(r *request, p *patch, before, after *v1alpha1.TenantSpec) error {
	var sent struct {
		Spec *struct{} `json:"spec"`
	}
	old, oldErr := runtime.DefaultUnstructuredConverter.ToUnstructured(before)
	filled, filledErr := runtime.DefaultUnstructuredConverter.ToUnstructured(after)
	if err := cmp.Or(decodeSide(r.Object, &sent), oldErr, filledErr); err != nil {
		return err
	}
	maps.DeleteFunc(filled, func(field string, value any) bool { return reflect.DeepEqual(old[field], value) })
	if sent.Spec == nil && len(filled) > 0 {
		p.add("/spec", filled)
		return nil
	}
	for _, field := range slices.Sorted(maps.Keys(filled)) {
		p.add("/spec/"+field, filled[field])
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
