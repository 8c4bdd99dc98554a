package copies

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

func isolationPolicy(tenant string, settings *v1alpha1.NetworkIsolation) desiredCopy {
	from := []networkingv1.NetworkPolicyPeer{
		{NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{v1alpha1.TenantKey: tenant}}},
	}
	if len(settings.SystemNamespaces) > 0 {
		from = append(from, networkingv1.NetworkPolicyPeer{
			NamespaceSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: settings.SystemNamespaces},
				// Exclude tenant namespaces, because a tenant could create a namespace with one of the listed names.
				{Key: v1alpha1.TenantKey, Operator: metav1.LabelSelectorOpDoesNotExist},
			}},
		})
	}
	return mark(
		toUnstructured(policyKind, "tenant-isolation", &networkingv1.NetworkPolicy{Spec: networkingv1.NetworkPolicySpec{
			PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
			Ingress:     []networkingv1.NetworkPolicyIngressRule{{From: from}},
		}}), managedIsolation, "Tenant/"+tenant)
}
