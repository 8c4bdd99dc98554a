package admission

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// owners keeps every Tenant and namespace owned, and the list in its owners' hands.
//
// Two owners cannot both leave at once: the API server stores one change, and
// then has the other judged again, against the object that the first left.
func owners(r *request) error {
	switch {
	case r.resource == tenants && r.updates():
		return tenantOwners(r)
	case r.resource == namespaces && r.updates():
		return namespaceOwners(r)
	}
	return nil
}

func tenantOwners(r *request) error {
	c, err := decode[v1alpha1.Tenant](r)
	switch {
	case err != nil || len(c.new.Spec.Owners) > 0 || len(c.old.Spec.Owners) == 0:
		return err
	case r.view.Caller.IsSystem():
		return confirmed(c.new.Annotations, c.new.Name, "this removes the tenant's last owner")
	}
	return refuse("tenant %q would have no owner: add another before the last one leaves", c.old.Name)
}

func namespaceOwners(r *request) error {
	c, err := decode[corev1.Namespace](r)
	if err != nil {
		return err
	}
	before, after := c.old.Annotations[v1alpha1.OwnersAnnotation], c.new.Annotations[v1alpha1.OwnersAnnotation]
	if before == after || r.view.Caller.IsSystem() {
		return nil
	}
	old := r.view.With(&c.old)
	place := old.PlaceOf(c.old.Name)
	if _, owns := old.OwnsPlace(r.view.Caller, place); !owns {
		return refuse("only an owner of namespace %q or of its tenant can change its owners: ask one of them", c.old.Name)
	}
	left, _ := v1alpha1.ParseOwners(after)
	if _, ownsTenant := old.Owns(r.view.Caller, place.Tenant); len(left) == 0 && !ownsTenant {
		return refuse("namespace %q would have no owner: add another before the last one leaves", c.old.Name)
	}
	return nil
}
