package admission

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// newOwnTenant judges a Tenant that a tenant caller creates.
func newOwnTenant(r *request, object *v1alpha1.Tenant) error {
	caller := r.view.Caller
	want := v1alpha1.Tenant{Spec: r.view.SelfServiceSpec(caller)}
	after := r.view.With(object)
	switch _, owns := after.Owns(caller, after.Tenant(object.Name)); {
	case !equality.Semantic.DeepEqual(operatorsPart(object), operatorsPart(&want)):
		return refuse("a new Tenant can have only a name and spec.owners: the cluster's operator chooses the rest")
	case !owns:
		return refuse(
			"you must be among the owners of a Tenant that you create: add yourself, or leave spec.owners out")
	case !strings.HasPrefix(object.Name, r.view.SelfServicePrefix()):
		return refuse("the name of a Tenant that you create must start with %q", r.view.SelfServicePrefix())
	// The cause could tell of another tenant.
	case r.view.Tenant(object.Name) != nil || r.view.NameInUse(object.Name) != nil:
		return refuse(
			"the name %q is not available: choose another, which does not start with a tenant's name and a dash",
			object.Name)
	// Those that arrive together are all admitted, and the controller starts no more than the limit.
	case len(slices.Collect(r.view.CreatedBy(*want.Spec.Creator))) >= r.view.SelfService():
		return refuse("you have created %d Tenants, which is the limit: delete one, or ask the cluster's operator",
			r.view.SelfService())
	}
	return nil
}

func deleteOwnTenant(r *request, object *v1alpha1.Tenant) error {
	if object.Spec.Creator == nil {
		return refuse("only the cluster's operator can delete this Tenant")
	}
	for namespace := range r.view.NamespacesOf(object.Name) {
		if !namespace.IsHome() {
			return refuse("tenant %q still has projects, such as %q: delete them first", object.Name, namespace.Name)
		}
	}
	return nil
}
