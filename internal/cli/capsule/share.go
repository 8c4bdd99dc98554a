package capsule

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kinds"
)

// shareSettings moves the settings that several Tenants have in common to classes. A quota that differs stays on its
// Tenant. A quota alone makes no class.
func shareSettings(all []*conversion) (classes []*v1alpha1.TenantClass) {
	groups := map[string][]*conversion{}
	for _, c := range all {
		settings := c.settings
		settings.Quota = nil
		key := digest(settings)
		groups[key] = append(groups[key], c)
	}
	delete(groups, digest(v1alpha1.Settings{}))
	for _, key := range sortedKeys(groups) {
		if members := groups[key]; len(members) > 1 {
			classes = append(classes, classOf(members))
		}
	}
	return classes
}

func classOf(members []*conversion) *v1alpha1.TenantClass {
	shared := members[0].settings
	quotasDiffer := slices.ContainsFunc(members, func(c *conversion) bool {
		return !equality.Semantic.DeepEqual(c.settings.Quota, shared.Quota)
	})
	if quotasDiffer {
		shared.Quota = nil
	}
	// Capsule permits any address, and so does a Tenant without a class.
	shared.Allow.LoadBalancerIPs = []string{"0.0.0.0/0", "::/0"}
	// The name comes from the content, so that a later import cannot change the class of an earlier one's Tenants.
	class := &v1alpha1.TenantClass{
		TypeMeta: kinds.OurType("TenantClass"), ObjectMeta: metav1.ObjectMeta{Name: "capsule-" + digest(shared)[:10]},
		Spec: shared,
	}
	for _, c := range members {
		var own v1alpha1.Settings
		if quotasDiffer {
			own.Quota = c.settings.Quota
		}
		c.tenant.Spec.SetSettings(own)
		c.tenant.Spec.Class = class.Name
	}
	return class
}

func digest(settings v1alpha1.Settings) string {
	encoded, _ := yaml.Marshal(settings) // it sorts the keys, and valid settings can be encoded
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}
