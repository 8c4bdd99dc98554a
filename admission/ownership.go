package admission

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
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
	case place.Tenant == nil || place.Tenant.IsSystem() || !r.view.HasStanding(r.view.Caller, place):
		own := r.view.Caller.Tenant
		return refuse("namespace %q is not in tenant %q: %s", c.old.Name, own.Name, own.NamespaceAdvice())
	case r.SubResource != "":
		return refuse("tenants cannot write a namespace's subresources: update or delete the namespace itself")
	// An owner reference could have the home deleted, and a finalizer could hold the Tenant's deletion.
	case place.Namespace.IsHome() && (r.deletes() || !slices.Equal(c.old.Finalizers, c.new.Finalizers) ||
		!equality.Semantic.DeepEqual(c.old.OwnerReferences, c.new.OwnerReferences)):
		return refuse("namespace %q is the tenant's home, and goes only when the cluster's operator deletes the Tenant", c.old.Name)
	case r.deletes():
		return nil
	case c.new.Labels[v1alpha1.TenantKey] != place.Tenant.Name:
		return refuse("the label %s cannot be changed or removed: only the cluster's operator can move a namespace", v1alpha1.TenantKey)
	}
	return namespaceKeys(r, c, place.Tenant)
}

func newNamespace(r *request, c *change[corev1.Namespace]) error {
	caller, tenant := r.view.Caller, r.view.PrefixHolder(c.new.Name)
	switch _, granted := r.view.MayCreateNamespaces(caller, tenant); {
	case !r.view.IsMember(caller, tenant) && strings.HasPrefix(c.new.Name, caller.Tenant.Name+"-"):
		return refuse("the name %q is not available: choose another", c.new.Name)
	case !r.view.IsMember(caller, tenant):
		return refuse("tenant %q cannot use the name %q: %s", caller.Tenant.Name, c.new.Name, caller.Tenant.NamespaceAdvice())
	case !granted:
		return refuse("you may not create namespaces in tenant %q: ask one of its owners", tenant.Name)
	case c.new.Labels[v1alpha1.TenantKey] != tenant.Name:
		return refuse("namespace %q needs the label %s=%s", c.new.Name, v1alpha1.TenantKey, tenant.Name)
	}
	return namespaceKeys(r, c, tenant)
}

// namespaceKeys judges all labels and annotations but the tenant label.
func namespaceKeys(r *request, c *change[corev1.Namespace], tenant *tenancy.Tenant) error {
	labels := changedKeys(c.old.Labels, c.new.Labels)
	for _, key := range labels {
		if key != v1alpha1.TenantKey && r.options.protectsLabel(key) {
			return refuse("only the cluster's operator can set, change or remove the label %q", key)
		}
	}
	// The labels that every new namespace gets are not the tenant's choice.
	chosen := slices.DeleteFunc(slices.Clone(labels), func(key string) bool {
		return key == corev1.LabelMetadataName || c.new.Labels[key] != "" && tenant.NamespaceLabels()[key] == c.new.Labels[key]
	})
	if i := slices.IndexFunc(chosen, r.view.IsSystemSelector); i >= 0 {
		return refuse("only the cluster's operator can set, change or remove the label %q, by which its policy picks namespaces", chosen[i])
	}
	if key, err := r.cloudSelectorKey(chosen); err != nil {
		return err
	} else if key != "" {
		return refuse("only the cluster's operator can set, change or remove the label %q, by which a cloud identity picks its namespaces", key)
	}
	for _, key := range changedKeys(c.old.Annotations, c.new.Annotations) {
		if key != v1alpha1.OwnersAnnotation && isProtectedAnnotation(key) {
			return refuse("only the cluster's operator can set, change or remove the annotation %q", key)
		}
	}
	floor := tenant.PodSecurity()
	if (r.creates() || slices.Contains(labels, v1alpha1.PodSecurityEnforceLabel)) && !floor.MetBy(c.new.Labels[v1alpha1.PodSecurityEnforceLabel]) {
		return refuse("the label %s must be %q or stricter in tenant %q", v1alpha1.PodSecurityEnforceLabel, floor, tenant.Name)
	}
	// An old version of a level lacks the newer checks.
	if version := c.new.Labels[v1alpha1.PodSecurityVersionLabel]; slices.Contains(labels, v1alpha1.PodSecurityVersionLabel) &&
		version != "" && version != "latest" && floor != v1alpha1.Privileged {
		return refuse(`the label %s must be "latest" or absent`, v1alpha1.PodSecurityVersionLabel)
	}
	return nil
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
		return refuse("owners can change only spec.owners: ask the cluster's operator for the other settings of tenant %q", c.old.Name)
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

// changedKeys returns the keys that were added, changed or removed, in order.
func changedKeys(before, after map[string]string) []string {
	var keys []string
	for key, value := range after {
		if old, had := before[key]; !had || old != value {
			keys = append(keys, key)
		}
	}
	for key := range before {
		if _, kept := after[key]; !kept {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

func isOurKey(key string) bool {
	prefix, _, qualified := strings.Cut(strings.ToLower(key), "/")
	return qualified && (prefix == v1alpha1.Group || strings.HasSuffix(prefix, "."+v1alpha1.Group))
}

// The scheduler annotations pick the nodes and tolerations of all a namespace's pods.
func isProtectedAnnotation(key string) bool {
	return isOurKey(key) || strings.HasPrefix(key, "scheduler.alpha.kubernetes.io/")
}

// Kubernetes' admin-access label gives a namespace devices that others are using.
func (o *Options) protectsLabel(key string) bool {
	return isOurKey(key) || key == "resource.kubernetes.io/admin-access" ||
		slices.ContainsFunc(o.ProtectedLabels, func(pattern string) bool {
			prefix, wildcard := strings.CutSuffix(pattern, "*")
			return key == pattern || wildcard && strings.HasPrefix(key, prefix)
		})
}
