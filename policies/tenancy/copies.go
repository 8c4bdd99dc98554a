package tenancy

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// IsAnnotatedPublished reads the annotation, whose value may be empty.
func IsAnnotatedPublished(object metav1.Object) bool {
	value, annotated := object.GetAnnotations()[v1alpha1.PublishedAnnotation]
	return annotated && (value == "" || strings.EqualFold(value, "true"))
}

// Published is an annotated object of the system's home. Its type keeps it apart from the same object as policy.
type Published struct{ *unstructured.Unstructured }

// ID tells it from all others.
func (p *Published) ID() string { return p.GroupVersionKind().GroupKind().String() + "/" + p.GetName() }

// Publication is a published object with the namespaces that it goes to.
type Publication struct {
	*Published
	// Selector is nil if its annotation cannot be read.
	Selector labels.Selector
}

func (s *Snapshot) setPublished(object *Published) {
	selector, _ := labels.Parse(object.GetAnnotations()[v1alpha1.SelectorAnnotation])
	s.published = s.published.With(object.ID(), &Publication{object, selector})
}

// Publications yields them in no fixed order.
func (s *Snapshot) Publications() iter.Seq[*Publication] { return s.published.Values() }

// Template is a valid RoleTemplate.
type Template struct {
	*v1alpha1.RoleTemplate
	selector labels.Selector
}

func (s *Snapshot) setTemplate(object *v1alpha1.RoleTemplate) {
	s.templates = s.templates.Without(object.Namespace, object.Name)
	if len(object.Validate()) == 0 {
		selector, _ := metav1.LabelSelectorAsSelector(cmp.Or(object.Spec.NamespaceSelector, &metav1.LabelSelector{}))
		s.templates = s.templates.With(object.Namespace, object.Name, &Template{object, selector})
	}
}

// CountTemplates returns the number in a home.
func (s *Snapshot) CountTemplates(home string) int { return s.templates.Get(home).Len() }

// TemplatesFor returns those that apply to a namespace, the system's first.
func (s *Snapshot) TemplatesFor(place Place) (found []*Template) {
	if !place.IsTenants() {
		return nil
	}
	scope := v1alpha1.InProjects
	if place.Namespace.IsHome() {
		scope = v1alpha1.InOrganization
	}
	for _, author := range s.authors(place) {
		for template := range s.templates.Get(v1alpha1.Home(author)).Values() {
			if slices.Contains(template.Spec.Scopes, scope) && (scope == v1alpha1.InOrganization || template.selector.Matches(labels.Set(place.Namespace.Labels))) {
				found = append(found, template)
			}
		}
	}
	return found
}

// IsSystemSelector reports whether the system's policy picks namespaces by a label.
// A tenant that could set it would choose its own rules.
func (s *Snapshot) IsSystemSelector(label string) bool {
	selectors := s.rego.NamespaceSelectors(v1alpha1.SystemHome)
	for template := range s.templates.Get(v1alpha1.SystemHome).Values() {
		selectors = append(selectors, template.selector)
	}
	for publication := range s.Publications() {
		selectors = append(selectors, publication.Selector)
	}
	return slices.ContainsFunc(selectors, func(selector labels.Selector) bool {
		if selector == nil {
			return false
		}
		requirements, _ := selector.Requirements()
		return slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() == label })
	})
}
