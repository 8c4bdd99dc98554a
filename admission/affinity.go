package admission

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// affinityFaults finds required terms that reach other tenants' pods. The scheduler applies anti-affinity in
// both directions, so one such pod can keep a neighbour's off every node. Affinity picks a neighbour's node.
func affinityFaults(r *request, pod *corev1.PodSpec) (faults []string) {
	if r.place.Tenant.Spec.Allow.CrossTenantAffinity {
		return nil
	}
	cannot := func(reach string) {
		faults = append(faults, fmt.Sprintf("cannot require pod affinity or anti-affinity to %s: "+
			"select its own namespaces by the label %s=%s, or ask the cluster's operator for "+
			"spec.allow.crossTenantAffinity",
			reach, v1alpha1.TenantKey, r.place.Tenant.Name))
	}
	for _, term := range requiredPodTerms(pod.Affinity) {
		// The same words for a foreign namespace and a missing one.
		for _, name := range slices.DeleteFunc(slices.Clone(term.Namespaces), r.isOwnNamespace) {
			cannot(fmt.Sprintf("namespace %.63q", name))
		}
		if selector := term.NamespaceSelector; selector != nil && !r.selectsOwnNamespaces(selector) {
			cannot(
				fmt.Sprintf("the namespaceSelector {%.200s}",
					strings.TrimPrefix(metav1.FormatLabelSelector(selector), "<none>")))
		}
	}
	return faults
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

// isOwnNamespace includes one that only this tenant could create.
func (r *request) isOwnNamespace(name string) bool {
	if place := r.view.PlaceOf(name); place.Namespace != nil {
		return place.Space() == r.place.Tenant.Name
	}
	return r.view.PrefixOf(name) == r.place.Tenant.Name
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
