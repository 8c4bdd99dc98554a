package tenancy

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// IsSystemSelector reports whether the system's policy picks namespaces by a label.
// A tenant that could set it would choose its own rules.
func (s *Snapshot) IsSystemSelector(label string) bool {
	for publication := range s.Publications() {
		if publication.selectsBy(label) {
			return true
		}
	}
	return s.homeSelectsBy(v1alpha1.SystemHome, label)
}

// IsTenantSelector reports whether a tenant's own policy selects namespaces by a label. Only its owners may set it.
func (s *Snapshot) IsTenantSelector(tenant, label string) bool {
	return s.homeSelectsBy(v1alpha1.Home(tenant), label)
}

// KnowsSelectors is false while a kind that selects namespaces by label cannot be read. Policy could then select by
// any label.
func (s *Snapshot) KnowsSelectors() bool { return s.unknownSelectors.Len() == 0 }

func (s *Snapshot) homeSelectsBy(home, label string) bool {
	for template := range s.templates.Get(home).Values() {
		if slices.Contains(*template.selectorKeys, label) {
			return true
		}
	}
	return s.rego.SelectsNamespacesBy(home, label)
}

func (p *Publication) selectsBy(label string) bool {
	if p.Selector == nil {
		// It cannot be parsed, so any word in it may have been meant for a key.
		return strings.Contains(p.GetAnnotations()[v1alpha1.SelectorAnnotation], label)
	}
	requirements, _ := p.Selector.Requirements()
	return slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() == label })
}
