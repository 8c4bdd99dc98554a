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
	"github.com/tenantgate/tenantgate/policies/internal/selectors"
)

// IsAnnotatedPublished reports whether the object has the published annotation, with the value "true" or none.
func IsAnnotatedPublished(object metav1.Object) bool {
	value, annotated := object.GetAnnotations()[v1alpha1.PublishedAnnotation]
	return annotated && (value == "" || strings.EqualFold(value, "true"))
}

// Published is an annotated object of the system's home. The type tells it apart from the same object when that is
// read as policy.
type Published struct{ *unstructured.Unstructured }

// ID returns the object's kind and name.
func (p *Published) ID() string { return p.GroupVersionKind().GroupKind().String() + "/" + p.GetName() }

// Publication is a published object with the namespaces that it goes to.
type Publication struct {
	*Published
	// Selector is nil if the object is broken, or one of its two selectors cannot be read.
	Selector labels.Selector

	tenants labels.Selector
}

// GoesTo reports whether a copy belongs in a tenant's namespace. Selector must not be nil.
func (p *Publication) GoesTo(place Place) bool {
	return p.Selector.Matches(labels.Set(place.Namespace.Labels)) &&
		(p.tenants == nil || p.tenants.Matches(place.Tenant.labels))
}

func (s *Snapshot) setPublished(object *Published) {
	selector, _ := labels.Parse(object.GetAnnotations()[v1alpha1.SelectorAnnotation])
	tenants, err := labels.Parse(object.GetAnnotations()[v1alpha1.TenantSelectorAnnotation])
	if err != nil {
		selector = nil
	}
	s.published = s.published.With(object.ID(), &Publication{object, selector, tenants})
}

// Publications yields the published objects in no fixed order.
func (s *Snapshot) Publications() iter.Seq[*Publication] { return s.published.Values() }

// Template is a RoleTemplate. TemplatesFor returns only valid ones.
type Template struct {
	*v1alpha1.RoleTemplate
	// selector is nil for a broken one, which applies nowhere but still protects its selectorKeys.
	selector labels.Selector
	// selectorKeys is a pointer so that Template stays comparable, as it was when it was released.
	selectorKeys *[]string
}

func (s *Snapshot) setTemplate(object *v1alpha1.RoleTemplate) {
	if len(object.Validate()) > 0 {
		s.setBrokenTemplate(object)
		return
	}
	written := object.Spec.NamespaceSelector
	selector, _ := metav1.LabelSelectorAsSelector(cmp.Or(written, &metav1.LabelSelector{}))
	keys := selectors.Keys(written)
	s.templates = s.templates.With(object.Namespace, object.Name, &Template{object, selector, &keys})
}

func (s *Snapshot) setBrokenTemplate(definitions ...*v1alpha1.RoleTemplate) {
	var keys []string
	for _, definition := range definitions {
		keys = append(keys, selectors.Keys(definition.Spec.NamespaceSelector)...)
	}
	template := &Template{RoleTemplate: definitions[0], selectorKeys: &keys}
	s.templates = s.templates.With(template.Namespace, template.Name, template)
}

// CountTemplates returns the number of RoleTemplates in a home.
func (s *Snapshot) CountTemplates(home string) int { return s.templates.Get(home).Len() }

// TemplatesFor returns the RoleTemplates that apply to a namespace, the system's first.
func (s *Snapshot) TemplatesFor(place Place) (found []*Template) {
	if !place.IsTenantNamespace() {
		return nil
	}
	scope := v1alpha1.InProjects
	if place.Namespace.IsHome() {
		scope = v1alpha1.InOrganization
	}
	for _, author := range s.authors(place) {
		for template := range s.templates.Get(v1alpha1.Home(author)).Values() {
			if template.selector == nil || !slices.Contains(template.Spec.Scopes, scope) {
				continue
			}
			if scope == v1alpha1.InOrganization || template.selector.Matches(labels.Set(place.Namespace.Labels)) {
				found = append(found, template)
			}
		}
	}
	return found
}
