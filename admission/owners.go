package admission

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// owners keeps every Tenant and namespace owned, and the list in its owners' hands.
//
// Two owners cannot both leave at once: the API server stores one change, and
// then has the other judged again, against the object that the first left.
func owners(r *request) error {
	switch {
	case r.resource == tenants && r.updates():
		return tenantOwners(r)
	case r.resource == namespaces && !r.deletes():
		return namespaceOwners(r)
	}
	return nil
}

func tenantOwners(r *request) error {
	c, err := decode[v1alpha1.Tenant](r)
	switch {
	case err != nil || len(c.old.Spec.Owners) == 0 || len(c.new.Spec.Owners) > 0 && r.view.Caller.IsSystem():
		return err
	case keepsAnOwner(c.old.Spec.Owners, c.new.Spec.Owners, r.view.With(&c.old).Tenant(c.old.Name)):
		return nil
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
	if r.creates() {
		c.old = c.new
	}
	old := r.view.With(&c.old)
	place := old.PlaceOf(c.old.Name)
	if _, owns := old.OwnsPlace(r.view.Caller, place); !owns && r.updates() {
		return refuse("only an owner of namespace %q or of its tenant can change its owners: ask one of them",
			c.old.Name)
	}
	left, _ := v1alpha1.ParseOwners(after)
	if _, ownsTenant := old.Owns(r.view.Caller, place.Tenant); !ownsTenant &&
		!keepsAnOwner(place.Namespace.Owners(), left, place.Tenant) {
		return refuse("namespace %q would have no owner: add another before the last one leaves", c.old.Name)
	}
	return nil
}

// keepsAnOwner does not count a new foreign owner, whose tenant may be misspelt. To say so would tell which tenants
// exist.
func keepsAnOwner(before, after []v1alpha1.Subject, tenant *tenancy.Tenant) bool {
	return slices.ContainsFunc(after, func(owner v1alpha1.Subject) bool {
		return tenant.IsLocal(owner) || slices.Contains(before, owner)
	})
}
