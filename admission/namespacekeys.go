package admission

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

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
		return key == corev1.LabelMetadataName ||
			c.new.Labels[key] != "" && tenant.NamespaceLabels()[key] == c.new.Labels[key]
	})
	if i := slices.IndexFunc(chosen, r.view.IsSystemSelector); i >= 0 {
		return refuse(
			"only the cluster's operator can set, change or remove the label %q, "+
				"by which its policy picks namespaces", chosen[i])
	}
	if len(chosen) > 0 && !r.view.KnowsSelectors() {
		return refuse("tenantgate cannot read which labels the operator's policy picks namespaces by: "+
			"leave the label %q as it is, or ask the cluster's operator", chosen[0])
	}
	if i := slices.IndexFunc(chosen, func(key string) bool { return r.isOwnersLabel(tenant, key) }); i >= 0 {
		return refuse(
			"only an owner of tenant %q can set, change or remove the label %q, by which its policy picks namespaces",
			tenant.Name, chosen[i])
	}
	if key, err := r.cloudSelectorKey(chosen); err != nil {
		return err
	} else if key != "" {
		return refuse("only the cluster's operator can set, change or remove the label %q, "+
			"by which a cloud identity picks its namespaces", key)
	}
	for _, key := range changedKeys(c.old.Annotations, c.new.Annotations) {
		if key != v1alpha1.OwnersAnnotation && isProtectedAnnotation(key) {
			return refuse("only the cluster's operator can set, change or remove the annotation %q", key)
		}
	}
	floor := tenant.PodSecurity()
	if (r.creates() || slices.Contains(labels, v1alpha1.PodSecurityEnforceLabel)) &&
		!floor.MetBy(c.new.Labels[v1alpha1.PodSecurityEnforceLabel]) {
		return refuse("the label %s must be %q or stricter in tenant %q", v1alpha1.PodSecurityEnforceLabel, floor,
			tenant.Name)
	}
	if slices.Contains(labels, v1alpha1.PodSecurityVersionLabel) &&
		!floor.AllowsVersion(c.new.Labels[v1alpha1.PodSecurityVersionLabel]) {
		return refuse(`the label %s must be "latest" or absent`, v1alpha1.PodSecurityVersionLabel)
	}
	return nil
}

// isOwnersLabel keeps the owner of one namespace from taking it out of its tenant's policy.
func (r *request) isOwnersLabel(tenant *tenancy.Tenant, key string) bool {
	if tenant == nil || !r.view.IsTenantSelector(tenant.Name, key) {
		return false
	}
	_, owns := r.view.Owns(r.view.Caller, tenant)
	return !owns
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
