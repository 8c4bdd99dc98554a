package admission

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/rbac"
)

// ownership keeps a tenant caller from changing what it is, what it owns, or
// the settings that an operator gave it.
func ownership(r *request) error {
	if r.view.Caller.IsSystem() {
		return nil
	}
	switch r.resource {
	case namespaces:
		return namespaceOwnership(r)
	case tenants:
		return tenantOwnership(r)
	}
	return nil
}

func namespaceOwnership(r *request) error {
	c, err := decode[corev1.Namespace](r)
	if err != nil {
		return err
	}
	if r.creates() {
		return newNamespace(r, c)
	}
	// Judged from the old object: the new one is the caller's word.
	place := r.view.With(&c.old).PlaceOf(c.old.Name)
	switch {
	case place.Tenant == nil || place.Tenant.IsSystem() || !r.view.MayKnowOf(r.view.Caller, place):
		own := r.view.Caller.Tenant
		return refuse("namespace %q is not in tenant %q: %s", c.old.Name, own.Name, own.NamespaceAdvice())
	case r.SubResource != "":
		return refuse("tenants cannot write a namespace's subresources: update or delete the namespace itself")
	// An owner reference could have the home deleted, and a finalizer could hold the Tenant's deletion.
	case place.Namespace.IsHome() && (r.deletes() || !slices.Equal(c.old.Finalizers, c.new.Finalizers) ||
		!equality.Semantic.DeepEqual(c.old.OwnerReferences, c.new.OwnerReferences)):
		return refuse("namespace %q is the tenant's home, and goes only when the cluster's operator deletes the Tenant",
			c.old.Name)
	case r.deletes():
		return nil
	case c.new.Labels[v1alpha1.TenantKey] != place.Tenant.Name:
		return refuse("the label %s cannot be changed or removed: only the cluster's operator can move a namespace",
			v1alpha1.TenantKey)
	}
	return namespaceKeys(r, c, place.Tenant)
}

func newNamespace(r *request, c *change[corev1.Namespace]) error {
	caller, tenant := r.view.Caller, r.view.PrefixHolder(c.new.Name)
	var aboveCeiling error
	if tenant != nil {
		aboveCeiling = r.view.CheckCeiling(tenant, rbac.Right{Verb: "create", Resource: namespaces.Resource}.Request())
	}
	switch _, granted := r.view.MayCreateNamespaces(caller, tenant); {
	case !r.view.IsMember(caller, tenant) && strings.HasPrefix(c.new.Name, caller.Tenant.Name+"-"):
		return refuse("the name %q is not available: choose another", c.new.Name)
	case !r.view.IsMember(caller, tenant):
		return refuse("tenant %q cannot use the name %q: %s", caller.Tenant.Name, c.new.Name,
			caller.Tenant.NamespaceAdvice())
	case aboveCeiling != nil:
		return refuse("%v", aboveCeiling)
	case !granted:
		return refuse("you may not create namespaces in tenant %q: ask one of its owners", tenant.Name)
	case c.new.Labels[v1alpha1.TenantKey] != tenant.Name:
		return refuse("namespace %q needs the label %s=%s", c.new.Name, v1alpha1.TenantKey, tenant.Name)
	}
	return namespaceKeys(r, c, tenant)
}

func tenantOwnership(r *request) error {
	if r.SubResource != "" {
		return refuse("only the cluster's operator can write a Tenant's status")
	}
	if err := r.view.MayCreateTenants(r.view.Caller); err != nil && !r.updates() {
		return refuse("%v", err)
	}
	c, err := decode[v1alpha1.Tenant](r)
	if err != nil {
		return err
	}
	if r.creates() {
		return newOwnTenant(r, &c.new)
	}
	// The API server may have cached an allow from before the caller lost ownership.
	before := r.view.With(&c.old)
	if _, owns := before.Owns(r.view.Caller, before.Tenant(c.old.Name)); !owns {
		return refuse("only an owner of tenant %q can change it", c.old.Name)
	}
	if r.deletes() {
		return deleteOwnTenant(r, &c.old)
	}
	if !equality.Semantic.DeepEqual(operatorsPart(&c.old), operatorsPart(&c.new)) {
		return refuse(
			"owners can change only spec.owners: ask the cluster's operator for the other settings of tenant %q",
			c.old.Name)
	}
	return nil
}

// operatorsPart is a Tenant less what owners, kubectl and the API server write.
func operatorsPart(tenant *v1alpha1.Tenant) v1alpha1.Tenant {
	part := v1alpha1.Tenant{Spec: tenant.Spec, ObjectMeta: metav1.ObjectMeta{
		Labels:          tenant.Labels,
		Annotations:     maps.Clone(tenant.Annotations),
		Finalizers:      tenant.Finalizers,
		OwnerReferences: tenant.OwnerReferences,
	}}
	part.Spec.Owners = nil
	delete(part.Annotations, corev1.LastAppliedConfigAnnotation)
	return part
}
