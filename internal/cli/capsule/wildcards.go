package capsule

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kinds"
)

// Capsule refuses an Ingress with a wildcard host unless the Tenant allows it. No setting says that here, so one
// RegoPolicy does, for the Tenants that have this label.
const wildcardLabel, wildcardsDenied = "capsule." + v1alpha1.Group + "/wildcard-hosts", "deny"

func (c *conversion) wildcardHosts() {
	hosts := c.settings.Allow.Hosts
	if !c.Spec.IngressOptions.AllowWildcardHostnames &&
		(hosts == nil || slices.ContainsFunc(hosts, func(host string) bool { return strings.HasPrefix(host, "*") })) {
		c.tenant.Labels[wildcardLabel] = wildcardsDenied
	}
}

func wildcardPolicy() *v1alpha1.RegoPolicy {
	return &v1alpha1.RegoPolicy{
		TypeMeta:   kinds.OurType("RegoPolicy"),
		ObjectMeta: metav1.ObjectMeta{Name: "capsule-wildcard-hosts", Namespace: v1alpha1.SystemHome},
		Spec: v1alpha1.RegoPolicySpec{
			Match: v1alpha1.RegoMatch{
				Kinds: []v1alpha1.KindMatch{{APIGroups: []string{"networking.k8s.io"}, Kinds: []string{"Ingress"}}},
				TenantSelector: &metav1.LabelSelector{
					MatchLabels: map[string]string{wildcardLabel: wildcardsDenied},
				},
			},
			Modules: []string{`package capsule_wildcard_hosts

deny contains sprintf("host %q is a wildcard, which this tenant may not use", [rule.host]) if {
  some rule in input.review.object.spec.rules
  startswith(rule.host, "*")
}
`},
		},
	}
}
