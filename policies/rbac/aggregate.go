package rbac

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Aggregate returns the rules that kube-controller-manager would give a ClusterRole with an aggregation rule. It also
// follows selected roles that have aggregation rules of their own.
func Aggregate(role *rbacv1.ClusterRole, all []*rbacv1.ClusterRole) (rules Rules) {
	seen := map[string]bool{role.Name: true}
	for pending := []*rbacv1.ClusterRole{role}; len(pending) > 0; pending = pending[1:] {
		for _, other := range all {
			if seen[other.Name] || !selects(pending[0].AggregationRule, other) {
				continue
			}
			seen[other.Name] = true
			if other.AggregationRule != nil {
				pending = append(pending, other)
			} else {
				rules = append(rules, other.Rules...)
			}
		}
	}
	return rules
}

func selects(rule *rbacv1.AggregationRule, role *rbacv1.ClusterRole) bool {
	return slices.ContainsFunc(rule.ClusterRoleSelectors, func(written metav1.LabelSelector) bool {
		selector, err := metav1.LabelSelectorAsSelector(&written)
		return err == nil && selector.Matches(labels.Set(role.Labels))
	})
}
