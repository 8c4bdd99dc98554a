package admission

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// affinityFaults finds required terms that reach other tenants' pods. The scheduler applies anti-affinity in
// both directions, so one such pod can keep another tenant's pods off every node.
// Affinity lets a pod choose the node of another tenant's pod.
func affinityFaults(r *request, pod *podSpec) (found faults) {
	tenant := r.place.Tenant
	if tenant.Spec.Allow.CrossTenantAffinity {
		return nil
	}
	for _, term := range requiredPodTerms(&pod.Affinity) {
		// Another tenant's namespace and a missing one get the same refusal.
		for _, name := range slices.DeleteFunc(slices.Clone(term.Namespaces), r.isOwnNamespace) {
			found.add(refusal.AffinityToNamespace.With(tenant.Name, name))
		}
		if selector := term.NamespaceSelector; selector != nil && !r.selectsOwnNamespaces(selector) {
			written := strings.TrimPrefix(metav1.FormatLabelSelector(selector), "<none>")
			found.add(refusal.AffinityToSelector.With(tenant.Name, fmt.Sprintf("%.200s", written)))
		}
	}
	return found
}

func requiredPodTerms(affinity *corev1.Affinity) (terms []corev1.PodAffinityTerm) {
	if near := affinity.PodAffinity; near != nil {
		terms = append(terms, near.RequiredDuringSchedulingIgnoredDuringExecution...)
	}
	if apart := affinity.PodAntiAffinity; apart != nil {
		terms = append(terms, apart.RequiredDuringSchedulingIgnoredDuringExecution...)
	}
	return terms
}

func (r *request) isOwnNamespace(name string) bool { return r.isNamespaceOf(r.place.Tenant, name) }

// isNamespaceOf reports whether a namespace is the tenant's, or is missing and only this tenant could create it.
func (r *request) isNamespaceOf(tenant *tenancy.Tenant, name string) bool {
	if place := r.view.PlaceOf(name); place.Namespace != nil {
		return place.Space() == tenant.Name
	}
	return r.view.PrefixOf(name) == tenant.Name
}

// Requirements are ANDed, so one that pins the selector is enough.
func (r *request) selectsOwnNamespaces(written *metav1.LabelSelector) bool {
	selector, err := metav1.LabelSelectorAsSelector(written)
	if err != nil {
		return false
	}
	requirements, _ := selector.Requirements()
	return slices.ContainsFunc(requirements, func(requirement labels.Requirement) bool {
		isForeign := func(value string) bool {
			switch requirement.Key() {
			case v1alpha1.TenantKey:
				return value != r.place.Tenant.Name
			case corev1.LabelMetadataName:
				return !r.isOwnNamespace(value)
			}
			return true
		}
		lists := requirement.Operator() == selection.In || requirement.Operator() == selection.Equals
		return lists && !slices.ContainsFunc(requirement.ValuesUnsorted(), isForeign)
	})
}
