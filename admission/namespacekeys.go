package admission

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// namespaceKeys judges all labels and annotations but the tenant label.
func namespaceKeys(r *request, c *change[corev1.Namespace], tenant *tenancy.Tenant) error {
	// The operator's settings may give every namespace a key that a tenant could not choose.
	given := tenant.SettingsKeys(c.new.Name)
	labels := chosenKeys(c.old.Labels, c.new.Labels, given.Labels)
	// A namespace's own name is chosen once, like its real name.
	if name, isNamed := c.new.Labels[v1alpha1.NameLabel]; isNamed && r.creates() {
		holder := r.view.NamespaceCalled(tenant.Name, name)
		if len(validation.IsDNS1123Label(name)) > 0 || holder != nil && holder.Name != c.new.Name {
			return refusal.ChosenNameInvalid.With(name)
		}
		labels = slices.DeleteFunc(labels, func(key string) bool { return key == v1alpha1.NameLabel })
	}
	for _, key := range labels {
		if key != v1alpha1.TenantKey && r.options.protectsLabel(key) {
			return refusal.LabelProtected.With(key)
		}
	}
	// The controller gives a namespace the keys that it lacks.
	settings := keySettings{&tenant.Metadata().Namespaces, tenant, c.new.Name, r.creates()}
	err := settings.judge(&objectKeys{c.old.Labels, c.old.Annotations}, &objectKeys{c.new.Labels, c.new.Annotations},
		r.creates())
	if err != nil {
		return err
	}
	// The labels that every new namespace gets are not the tenant's choice.
	chosen := slices.DeleteFunc(slices.Clone(labels), func(key string) bool {
		return key == corev1.LabelMetadataName ||
			c.new.Labels[key] != "" && tenant.NamespaceLabels()[key] == c.new.Labels[key]
	})
	if i := slices.IndexFunc(chosen, r.view.IsSystemSelector); i >= 0 {
		return refusal.LabelSelectsSystemPolicy.With(chosen[i])
	}
	if len(chosen) > 0 && !r.view.KnowsSelectors() {
		return refusal.SelectorsUnknown.With(chosen[0])
	}
	if i := slices.IndexFunc(chosen, func(key string) bool { return r.isOwnersLabel(tenant, key) }); i >= 0 {
		return refusal.LabelSelectsTenantPolicy.With(tenant.Name, chosen[i])
	}
	if key, err := r.cloudSelectorKey(chosen); err != nil {
		return err
	} else if key != "" {
		return refusal.LabelSelectsCloudIdentity.With(key)
	}
	for _, key := range chosenKeys(c.old.Annotations, c.new.Annotations, given.Annotations) {
		if key != v1alpha1.OwnersAnnotation && isProtectedAnnotation(key) {
			return refusal.AnnotationProtected.With(key)
		}
	}
	floor := tenant.PodSecurity()
	if (r.creates() || slices.Contains(labels, v1alpha1.PodSecurityEnforceLabel)) &&
		!floor.MetBy(c.new.Labels[v1alpha1.PodSecurityEnforceLabel]) {
		return refusal.PodSecurityTooLoose.With(string(floor), tenant.Name)
	}
	if slices.Contains(labels, v1alpha1.PodSecurityVersionLabel) &&
		!floor.AllowsVersion(c.new.Labels[v1alpha1.PodSecurityVersionLabel]) {
		return refusal.PodSecurityVersionPinned.With()
	}
	return nil
}

// isOwnersLabel reports whether only the tenant's owners may change a label, and the caller is not one of them.
// Otherwise the owner of one namespace could exempt it from the tenant's policies.
func (r *request) isOwnersLabel(tenant *tenancy.Tenant, key string) bool {
	return tenant != nil && r.view.IsTenantSelector(tenant.Name, key) && !r.ownsTenant(&r.view, tenant)
}

// chosenKeys is like changedKeys, but leaves out a key whose new value is the given one.
func chosenKeys(before, after, given map[string]string) []string {
	return slices.DeleteFunc(changedKeys(before, after), func(key string) bool {
		value, isGiven := given[key]
		return isGiven && hasPair(after, key, value)
	})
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
