package capsule

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

func (c *conversion) quotas() {
	if limit := c.Spec.NamespaceOptions.Quota; limit != nil {
		c.limit(specPath.Child("namespaceOptions", "quota"), "count/namespaces",
			*resource.NewQuantity(*limit, resource.DecimalSI))
	}
	path, scope := specPath.Child("resourceQuotas"), cmp.Or(c.Spec.ResourceQuotas.Scope, "Tenant")
	if scope != "Tenant" && scope != "Namespace" {
		c.fail(path.Child("scope"), "must be Tenant or Namespace")
	}
	for i, quota := range c.Spec.ResourceQuotas.Items {
		if at := path.Child("items").Index(i); scope == "Tenant" {
			c.tenantQuota(at, quota)
		} else {
			c.requireAmounts(at, quota)
			keepSpec(c, at, "v1", "ResourceQuota", quota)
		}
	}
}

func (c *conversion) tenantQuota(path *field.Path, quota corev1.ResourceQuotaSpec) {
	c.requireAmounts(path, quota)
	if len(quota.Scopes) > 0 || quota.ScopeSelector != nil {
		c.report(Looser, path, "a tenant's quota has no scopes, so this one limits each namespace by itself")
		keepSpec(c, path, "v1", "ResourceQuota", quota)
		return
	}
	for _, name := range sortedKeys(quota.Hard) {
		c.limit(path.Child("hard").Key(string(name)), name, quota.Hard[name])
	}
}

// requireAmounts refuses a name without an amount, which would be read as zero. Only a parsed amount has a format.
func (c *conversion) requireAmounts(path *field.Path, quota corev1.ResourceQuotaSpec) {
	for _, name := range sortedKeys(quota.Hard) {
		if quota.Hard[name].Format == "" {
			c.fail(path.Child("hard").Key(string(name)), "the amount is missing")
		}
	}
}

// limit keeps the lowest amount for each name, because all of Capsule's quotas hold at once.
func (c *conversion) limit(path *field.Path, name corev1.ResourceName, amount resource.Quantity) {
	if fault := faultOf(v1alpha1.Settings{Quota: corev1.ResourceList{name: amount}}); fault != "" {
		c.report(Looser, path, "left out of the quota: %s", fault)
		return
	}
	if c.settings.Quota == nil {
		c.settings.Quota = corev1.ResourceList{}
	}
	if earlier, ok := c.settings.Quota[name]; !ok || amount.Cmp(earlier) < 0 {
		c.settings.Quota[name] = amount
	}
}
