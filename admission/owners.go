package admission

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// owners keeps a Tenant or a namespace from losing its last owner, and lets only owners change a namespace's list.
//
// Two owners cannot both leave at once: the API server stores one change, and
// then has the other judged again, against the object that the first left.
func owners(r *request) error {
	switch {
	case r.resource == namespaces:
		return namespaceOwners(r)
	case r.updates():
		return tenantOwners(r)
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
		return unlessConfirmed(c.new.Annotations, c.new.Name, refusal.ConfirmLastOwner.With(c.new.Name))
	}
	return refusal.LastTenantOwner.With(c.old.Name)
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
	if r.updates() && !r.owns(old, place) {
		return refusal.NotNamespaceOwner.With(c.old.Name)
	}
	left, _ := v1alpha1.ParseOwners(after)
	if !r.ownsTenant(old, place.Tenant) && !keepsAnOwner(place.Namespace.Owners(), left, place.Tenant) {
		return refusal.LastNamespaceOwner.With(c.old.Name)
	}
	return nil
}

// keepsAnOwner does not count a new owner from another tenant, because that tenant's name may be misspelt.
// Checking the name would reveal which tenants exist.
func keepsAnOwner(before, after []v1alpha1.Subject, tenant *tenancy.Tenant) bool {
	return slices.ContainsFunc(after, func(owner v1alpha1.Subject) bool {
		return tenant.IsLocal(owner) || slices.Contains(before, owner)
	})
}
