package tenancy

import (
	"cmp"
	"iter"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

const classKind = "TenantClass"

// Class is a TenantClass as reviews see it.
type Class struct {
	Name string
	// Broken says why the TenantClass object cannot be used.
	Broken error
	// Deleting is set while the class waits for its tenants to leave. It stays in force for them.
	Deleting bool

	generation int64
	isDefault  bool
	// settings has only the ceiling if the class is broken. The ceiling limits reads, and those go on.
	settings v1alpha1.Settings
}

func newClass(object *v1alpha1.TenantClass) *Class {
	// CRDs are left out, so that whether a class is broken does not depend on the order in which objects arrive.
	if errs := append(object.Validate(), (&Snapshot{}).CheckObjects(object.Spec.Objects)...); len(errs) > 0 {
		return brokenClass(errs.ToAggregate(), object)
	}
	return &Class{
		Name: object.Name, Deleting: object.DeletionTimestamp != nil, isDefault: isDefaultClass(object),
		settings: object.Spec, generation: object.Generation,
	}
}

// brokenClass stays the default class. Otherwise a new Tenant would get no class, and so none of its limits.
func brokenClass(cause error, definitions ...*v1alpha1.TenantClass) *Class {
	class := &Class{Name: definitions[0].Name, Broken: cause, generation: definitions[0].Generation}
	class.isDefault = slices.ContainsFunc(definitions, isDefaultClass)
	for _, definition := range definitions {
		class.settings.Ceiling = cmp.Or(class.settings.Ceiling, definition.Spec.Ceiling)
	}
	return class
}

func isDefaultClass(object *v1alpha1.TenantClass) bool {
	return object.Annotations[v1alpha1.DefaultClassAnnotation] == "true"
}

// CheckObjects returns an error for each entry of spec.objects whose kind is cluster-scoped.
func (s *Snapshot) CheckObjects(objects []runtime.RawExtension) (errs field.ErrorList) {
	for i, object := range objects {
		var header metav1.TypeMeta
		_ = json.Unmarshal(object.Raw, &header) // Validate reports an object that cannot be read
		if resource, _ := meta.UnsafeGuessKindToResource(header.GroupVersionKind()); s.IsClusterScoped(
			resource.GroupResource()) {
			errs = append(errs, field.Invalid(field.NewPath("spec", "objects").Index(i).Child("kind"), header.Kind,
				"this kind is cluster-scoped, so it cannot be kept in a namespace"))
		}
	}
	return errs
}

// Class returns the class of that name, or nil.
func (s *Snapshot) Class(name string) *Class { return s.classes.Get(name) }

// Generation returns the generation of the TenantClass object.
func (c *Class) Generation() int64 { return c.generation }

// TenantsOfClass yields the tenants that name a class, which need not exist.
func (s *Snapshot) TenantsOfClass(name string) iter.Seq[*Tenant] { return s.classed.Get(name).Values() }

// DefaultClass returns the name of the class for a new Tenant that names none, or "". It returns an error if it cannot
// tell.
func (s *Snapshot) DefaultClass() (string, error) {
	var names, deleting []string
	for class := range s.classes.Values() {
		if class.isDefault && class.Deleting {
			deleting = append(deleting, class.Name)
		} else if class.isDefault {
			names = append(names, class.Name)
		}
	}
	switch slices.Sort(names); {
	case s.FaultOf(Object{Kind: classKind}) != nil:
		return "", refusal.ClassesUnreadable.With()
	case len(names) > 1:
		return "", refusal.TwoDefaultClasses.With(names[0], names[1])
	// Without this, a new Tenant would get no class at all.
	case len(names) == 0 && len(deleting) > 0:
		return "", refusal.ClassDeleting.With(slices.Min(deleting))
	}
	return cmp.Or(names...), nil
}

// setClass resolves the settings of the class's tenants again, unless they stay the same. A nil class removes it.
func (s *Snapshot) setClass(name string, class *Class) {
	old := s.Class(name)
	if class == nil {
		s.classes = s.classes.Without(name)
	} else {
		s.classes = s.classes.With(name, class)
	}
	if SameSettings(old, class) {
		return
	}
	for tenant := range s.TenantsOfClass(name) {
		if tenant.Broken == nil {
			s.setTenant(s.withClass(*tenant))
		}
	}
}

// SameSettings reports whether two states of a class give its tenants the same settings. Either may be nil.
func SameSettings(a, b *Class) bool {
	if a == nil || b == nil {
		return a == b
	}
	return (a.Broken == nil) == (b.Broken == nil) && reflect.DeepEqual(a.settings, b.settings)
}

// withClass returns the tenant with the settings in force: the server's defaults, then the class, then the Tenant.
func (s *Snapshot) withClass(tenant Tenant) *Tenant {
	name, own := tenant.Spec.Class, cmp.Or(tenant.object.settings, new(tenant.Spec.Settings()))
	settings := v1alpha1.Settings{Quota: s.options.DefaultQuota, DefaultRequests: s.options.DefaultRequests}
	tenant.classFault = nil
	switch class := s.Class(name); {
	case name == "":
		settings = v1alpha1.Settings{}
	case class == nil:
		tenant.classFault = refusal.ClassMissing.With(tenant.Name, name)
		// Reads go on, so deleting a class must not lift its ceiling.
		settings.Ceiling = tenant.object.lastCeiling
	case class.Broken != nil:
		tenant.classFault, settings.Ceiling = refusal.ClassBroken.With(tenant.Name, name), class.settings.Ceiling
	default:
		settings = overlay(settings, class.settings)
	}
	tenant.Spec.SetSettings(overlay(settings, *own))
	return &tenant
}

// ClassFault returns a refusal if the tenant's class is missing or broken. Nothing can then be written in the tenant.
func (t *Tenant) ClassFault() error { return t.classFault }

// Frozen returns a refusal if tenant callers may read in the tenant, but not write.
func (t *Tenant) Frozen() error {
	if t.Spec.ReadOnly && t.classFault == nil {
		return refusal.TenantReadOnly.With(t.Name)
	}
	return t.classFault
}
