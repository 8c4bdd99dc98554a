package admission

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/rbac"
)

// ownership keeps a tenant caller from moving a namespace between tenants, and from changing the settings that an
// operator gave its Tenant and its namespaces.
func ownership(r *request) error {
	switch {
	case r.view.Caller.IsSystem():
		return nil
	case r.resource == namespaces:
		return namespaceOwnership(r)
	}
	return tenantOwnership(r)
}

func namespaceOwnership(r *request) error {
	c, err := decode[corev1.Namespace](r)
	if err != nil {
		return err
	}
	if r.creates() {
		return newNamespace(r, c)
	}
	// The old object decides whose namespace it is, because the caller wrote the new one.
	place := r.view.With(&c.old).PlaceOf(c.old.Name)
	switch {
	case place.Tenant == nil || place.Tenant.IsSystem() || !r.mayKnowOf(place):
		return refusal.NotInTenant.With(c.old.Name, r.view.Caller.Tenant.Name)
	case r.SubResource != "":
		return refusal.NamespaceSubresource.With()
	// An owner reference could have the home deleted, and a finalizer could hold the Tenant's deletion.
	case place.Namespace.IsHome() && (r.deletes() || !slices.Equal(c.old.Finalizers, c.new.Finalizers) ||
		!equality.Semantic.DeepEqual(c.old.OwnerReferences, c.new.OwnerReferences)):
		return refusal.HomeProtected.With(c.old.Name)
	case r.deletes():
		return nil
	case c.new.Labels[v1alpha1.TenantKey] != place.Tenant.Name:
		return refusal.TenantLabelChanged.With()
	}
	if err := deployerUpdate(r, c, place); err != nil {
		return err
	}
	return namespaceKeys(r, c, place.Tenant)
}

func newNamespace(r *request, c *change[corev1.Namespace]) error {
	caller, tenant := r.view.Caller, r.view.PrefixHolder(c.new.Name)
	var aboveCeiling error
	if tenant != nil {
		aboveCeiling = r.view.CheckCeiling(tenant, rbac.Right{Verb: "create", Resource: namespaces.Resource}.Request())
	}
	asDeployer := r.createsAsDeployer(tenant)
	granted := asDeployer || r.mayCreateNamespaces(tenant)
	if err := r.existsForDeployer(c.new.Name); err != nil && !granted {
		return err
	}
	switch {
	case !r.view.IsMember(caller, tenant):
		return r.outsidePrefix(c.new.Name)
	case aboveCeiling != nil:
		return aboveCeiling
	case !granted:
		return refusal.NamespaceNeedsGrantInTenant.With(tenant.Name)
	case c.new.Labels[v1alpha1.TenantKey] != tenant.Name:
		return refusal.TenantLabelMissing.With(c.new.Name, tenant.Name)
	case asDeployer && metav1.HasAnnotation(c.new.ObjectMeta, v1alpha1.OwnersAnnotation):
		return refusal.DeployerOnly.With(c.new.Name) // an owner holds more rights than admin
	}
	return namespaceKeys(r, c, tenant)
}

func (r *request) outsidePrefix(namespace string) error {
	caller := r.view.Caller
	if strings.HasPrefix(namespace, caller.Tenant.Name+"-") {
		return refusal.NamespaceNameTaken.With(namespace)
	}
	if teams := r.view.TeamsToSuggest(caller); len(teams) > 0 {
		return refusal.NameOutsideTeams.With(namespace, strings.Join(teams, ", "))
	}
	return refusal.NamespaceNameOutsidePrefix.With(caller.Tenant.Name, namespace)
}

func tenantOwnership(r *request) error {
	if r.SubResource != "" {
		return refusal.TenantStatus.With()
	}
	if err := r.view.MayCreateTenants(r.view.Caller); err != nil && !r.updates() {
		return err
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
	if !r.ownsTenant(before, before.Tenant(c.old.Name)) {
		return refusal.NotTenantOwner.With(c.old.Name)
	}
	if r.deletes() {
		return deleteOwnTenant(r, &c.old)
	}
	if !equality.Semantic.DeepEqual(operatorsPart(&c.old), operatorsPart(&c.new)) {
		return refusal.TenantSettingChanged.With(c.old.Name)
	}
	return nil
}

// operatorsPart returns the fields of a Tenant that only an operator may change.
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
