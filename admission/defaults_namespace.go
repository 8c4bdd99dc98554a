package admission

import (
	"encoding/json"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// fillNamespace gives a new namespace its tenant's labels and its creator as owner. On an update, it keeps the labels
// and annotations that the caller may not remove.
func fillNamespace(r *request, p *patch) error {
	c, err := decode[corev1.Namespace](r)
	if err != nil {
		return err
	}
	var defaults metav1.ObjectMeta
	if r.creates() {
		if defaults, err = newNamespaceKeys(r, &c.new); err != nil {
			return err
		}
	} else {
		defaults = keptKeys(r, c)
	}
	added := append(p.fill("/metadata/labels", c.new.Labels, defaults.Labels),
		p.fill("/metadata/annotations", c.new.Annotations, defaults.Annotations)...)
	if r.updates() && len(added) > 0 {
		warning := fmt.Sprintf("tenantgate kept %q, which this update left out", added)
		if r.view.Caller.IsSystem() {
			warning += fmt.Sprintf("; to remove the label, add the annotation %s=%s", v1alpha1.ConfirmAnnotation,
				v1alpha1.SystemTenant)
		}
		p.warnings = append(p.warnings, warning)
	}
	return nil
}

func newNamespaceKeys(r *request, namespace *corev1.Namespace) (metav1.ObjectMeta, error) {
	name := namespace.Name
	if name == "" {
		name = namespace.GenerateName + "xxxxx" // the server appends five characters later
	}
	caller, tenant := r.view.Caller, r.view.PrefixHolder(name)
	if caller.IsSystem() || !r.view.IsMember(caller, tenant) {
		return metav1.ObjectMeta{}, nil
	}
	var keys metav1.ObjectMeta
	// With generateName, $(namespace) is not known yet. The controller adds those keys a moment later.
	if namespace.Name != "" {
		keys = tenant.SettingsKeys(name)
	}
	keys.Labels = labels.Merge(tenant.NamespaceLabels(), keys.Labels)
	if r.createsAsDeployer(tenant) {
		return keys, nil
	}
	owners, err := json.Marshal([]v1alpha1.Subject{subjectOf(caller, tenant)})
	metav1.SetMetaDataAnnotation(&keys, v1alpha1.OwnersAnnotation, string(owners))
	return keys, err
}

// subjectOf names the caller in an owner list of the given tenant.
func subjectOf(caller *tenancy.Caller, in *tenancy.Tenant) v1alpha1.Subject {
	subject := tenancy.SubjectNamed(caller.User.GetName(), false)
	if caller.Tenant.Name != in.Name {
		subject.Tenant = caller.Tenant.Name
	}
	return subject
}

// keptKeys lets "kubectl replace" and GitOps tools send a namespace as its
// author wrote it, without the keys that we added.
func keptKeys(r *request, c *change[corev1.Namespace]) metav1.ObjectMeta {
	tenant, labelled := c.old.Labels[v1alpha1.TenantKey]
	switch {
	case !labelled:
		return metav1.ObjectMeta{}
	case r.view.Caller.IsSystem():
		// An operator may remove any other key, and this one once confirmed.
		if c.new.Annotations[v1alpha1.ConfirmAnnotation] == v1alpha1.SystemTenant {
			return metav1.ObjectMeta{}
		}
		return metav1.ObjectMeta{Labels: map[string]string{v1alpha1.TenantKey: tenant}}
	}
	kept := metav1.ObjectMeta{Labels: maps.Clone(c.old.Labels), Annotations: maps.Clone(c.old.Annotations)}
	settings := &v1alpha1.ObjectMetadata{}
	if owner := r.view.Tenant(tenant); owner != nil {
		settings = &owner.Metadata().Namespaces
	}
	maps.DeleteFunc(kept.Labels, func(key, _ string) bool {
		_, isFixed := settings.Labels[key]
		return !isFixed && !isProtectedBy(settings.ProtectedLabels, key) &&
			!r.options.protectsLabel(key) && !r.view.IsSystemSelector(key) &&
			!r.isOwnersLabel(r.view.Tenant(tenant), key) &&
			key != v1alpha1.PodSecurityEnforceLabel && key != v1alpha1.PodSecurityWarnLabel
	})
	maps.DeleteFunc(kept.Annotations, func(key, _ string) bool {
		_, isFixed := settings.Annotations[key]
		return !isFixed && !isProtectedBy(settings.ProtectedAnnotations, key) && !isProtectedAnnotation(key)
	})
	return kept
}
