package admission

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// newOwnTenant judges a Tenant that a tenant caller creates.
func newOwnTenant(r *request, object *v1alpha1.Tenant) error {
	if _, err := r.view.SelfServiceClass(); err != nil {
		return fmt.Errorf("choosing the class of a self-service Tenant: %s", err.Error()) // the caller may not see it
	}
	caller := r.view.Caller
	want := v1alpha1.Tenant{Spec: r.view.SelfServiceSpec(caller)}
	chosen, isNamed := object.Labels[v1alpha1.NameLabel]
	if isNamed {
		want.Labels = map[string]string{v1alpha1.NameLabel: chosen}
	}
	after := r.view.With(object)
	switch {
	case isNamed && (chosen == "all" || len(validation.IsDNS1123Label(chosen)) > 0):
		return refusal.ChosenNameInvalid.With(chosen)
	case !equality.Semantic.DeepEqual(operatorsPart(object), operatorsPart(&want)):
		return refusal.SelfServiceSettings.With()
	case !r.ownsTenant(after, after.Tenant(object.Name)):
		return refusal.SelfServiceNotOwner.With()
	case !strings.HasPrefix(object.Name, r.view.SelfServicePrefix()):
		return refusal.SelfServicePrefix.With(r.view.SelfServicePrefix())
	// The refusal leaves out the cause, which could reveal another tenant.
	case r.view.Tenant(object.Name) != nil || r.view.NameInUse(object.Name) != nil:
		return refusal.TenantNameTaken.With(object.Name)
	// Concurrent requests can all pass this check. The controller then activates no more Tenants than the limit.
	case len(slices.Collect(r.view.CreatedBy(*want.Spec.Creator))) >= r.view.SelfService():
		return refusal.SelfServiceLimit.With(strconv.Itoa(r.view.SelfService()))
	}
	return nil
}

func deleteOwnTenant(r *request, object *v1alpha1.Tenant) error {
	if object.Spec.Creator == nil {
		return refusal.TenantDeletion.With()
	}
	for namespace := range r.view.NamespacesOf(object.Name) {
		if !namespace.IsHome() {
			return refusal.TenantNotEmpty.With(object.Name, namespace.Name)
		}
	}
	return nil
}
