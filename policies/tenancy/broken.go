package tenancy

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/rego"
)

// An object is broken if it is invalid, defined twice, or too old to trust. That has one meaning
// for every kind: it grants nothing, and what it would have restricted is refused.

// WithBroken records that an object exists but cannot be trusted.
func (s *Snapshot) WithBroken(object metav1.Object, cause error) *Snapshot {
	return s.withBroken(cause, object)
}

// WithDoubled is WithBroken for two definitions of one object. What either would have restricted is refused.
func (s *Snapshot) WithDoubled(inCluster, inFile metav1.Object, cause error) *Snapshot {
	return s.withBroken(cause, inCluster, inFile)
}

// withBroken keeps the restricting part of each kind. For a kind that is not listed, it records only the fault.
// The first definition is the one that the API server acts on.
func (s *Snapshot) withBroken(cause error, definitions ...metav1.Object) *Snapshot {
	object := definitions[0]
	if misplaced(object) {
		return s
	}
	next := s.Without(object)
	switch o := object.(type) {
	case *v1alpha1.Tenant:
		next.setTenant(brokenTenant(cause, each(o, definitions)...))
	case *v1alpha1.TenantClass:
		next.setClass(o.Name, brokenClass(cause, each(o, definitions)...))
	case *corev1.Namespace:
		next.setNamespace(s.brokenNamespace(cause, each(o, definitions)...))
	case *v1alpha1.RegoPolicy:
		next.rego = s.rego.WithBroken(cause, each(o, definitions)...)
	case *v1alpha1.RoleTemplate:
		next.setBrokenTemplate(each(o, definitions)...)
	case *v1alpha1.AccessPolicy:
		next.access = s.access.withBroken(each(o, definitions)...)
	case *Published:
		next.published = s.published.With(o.ID(), &Publication{Published: o})
	case *resourcev1.DeviceClass:
		next.setDeviceClass(each(o, definitions)...)
	case *InventoryObject:
		item := rego.NewItem(o.Unstructured)
		item.Broken = true
		next.inventory = s.inventory.With(item)
	case *apiextensionsv1.CustomResourceDefinition:
		next.setCRD(o.Name, brokenCustomResource(each(o, definitions)...))
	// The API server's own RBAC still honours these objects, so a scope annotation must still limit them.
	case *rbacv1.ClusterRole:
		next.rbac = s.rbac.WithBrokenRole("", o.Name, o.Rules)
		next.setScope(each(o, definitions)...)
	case *rbacv1.Role:
		next.rbac = s.rbac.WithBrokenRole(o.Namespace, o.Name, o.Rules)
	case *rbacv1.RoleBinding:
		next.rbac = s.rbac.WithBrokenBinding(&o.ObjectMeta, o.RoleRef, o.Subjects)
	case *rbacv1.ClusterRoleBinding:
		next.rbac = s.rbac.WithBrokenBinding(&o.ObjectMeta, o.RoleRef, o.Subjects)
	}
	next.faults = next.faults.With(ObjectOf(object), cause)
	return next
}

// each returns the definitions that have the type of the first argument.
func each[T metav1.Object](_ T, definitions []metav1.Object) (typed []T) {
	for _, definition := range definitions {
		if one, ok := definition.(T); ok {
			typed = append(typed, one)
		}
	}
	return typed
}

func disagreeOnLabels[T metav1.Object](definitions []T) bool {
	return slices.ContainsFunc(definitions, func(other T) bool {
		return !maps.Equal(other.GetLabels(), definitions[0].GetLabels())
	})
}

func (s *Snapshot) forgetFault(object metav1.Object) {
	if s.faults.Len() > 0 {
		s.faults = s.faults.Without(ObjectOf(object))
	}
}

// WithUnreadable records why the sample's kind cannot be listed or watched. A nil cause records that it can be again.
// This accounts for the objects that the snapshot has never seen. Pass those that it has seen to WithBroken.
func (s *Snapshot) WithUnreadable(sample metav1.Object, cause error) *Snapshot {
	next, kind := *s, Object{Kind: ObjectOf(sample).Kind}
	next.faults = s.faults.Without(kind)
	next.unknownSelectors = s.unknownSelectors.Without(kind.Kind)
	if cause != nil {
		next.faults = next.faults.With(kind, cause)
	}
	switch o := sample.(type) {
	case *InventoryObject:
		next.inventory = s.inventory.WithUnreadable(o.GetAPIVersion(), o.GetKind(), cause != nil)
	case *Published, *v1alpha1.RoleTemplate:
		if cause != nil {
			next.unknownSelectors = next.unknownSelectors.With(kind.Kind, true)
		}
	}
	return &next
}

// FaultOf says why an object is broken, or returns nil. Given only a Kind, it says why that kind cannot be read.
func (s *Snapshot) FaultOf(object Object) error { return s.faults.Get(object) }

// Fault is a broken object, or a missing Tenant or class. A Fault without a Name is a kind that cannot be read.
type Fault struct {
	Object
	Cause error
}

func (f Fault) String() string {
	if f.Name == "" {
		return fmt.Sprintf("%s: %v", f.Kind, f.Cause)
	}
	return fmt.Sprintf("%s: %v", f.Object, f.Cause)
}

// Faults returns all that is broken, kinds first. They are for operators: they name any tenant's objects.
func (s *Snapshot) Faults() (faults []Fault) {
	for object, cause := range s.faults.All() {
		// The fault of a kind stands for those of all its objects.
		if object.Name == "" || s.FaultOf(Object{Kind: object.Kind}) == nil {
			faults = append(faults, Fault{object, cause})
		}
	}
	for namespace := range s.NamespacesOf("") {
		if object := (Object{Kind: namespaceKind, Name: namespace.Name}); s.FaultOf(object) == nil {
			faults = append(faults, Fault{object, namespace.Broken})
		}
	}
	for name := range s.missingTenants.All() {
		faults = append(faults, Fault{Object{Kind: tenantKind, Name: name}, fmt.Errorf(
			"it does not exist, so nothing can be written in its namespaces: create it, or move them; "+
				"see kubectl get ns -l %s=%s", v1alpha1.TenantKey, name)})
	}
	for name, tenants := range s.classed.Sets() {
		if s.Class(name) == nil {
			faults = append(faults, Fault{Object{Kind: classKind, Name: name}, fmt.Errorf(
				"it does not exist, so nothing can be written in the tenants that name it (%d): create it, or change "+
					"their spec.class", tenants.Len())})
		}
	}
	slices.SortFunc(faults, func(a, b Fault) int {
		return cmp.Or(cmp.Compare(min(len(a.Name), 1), min(len(b.Name), 1)),
			cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return faults
}

// ObjectOf names an object. It takes the kind from the Go type, because informers leave TypeMeta empty.
func ObjectOf(object metav1.Object) Object {
	named := Object{Namespace: object.GetNamespace(), Name: object.GetName()}
	switch o := object.(type) {
	case *InventoryObject:
		named.Kind = "inventory " + o.GetAPIVersion() + "/" + o.GetKind()
	case *Published:
		named.Kind = "published " + o.GroupVersionKind().GroupKind().String()
	case *HomeSource:
		named.Kind = HomeSourceKind + o.GetKind()
	case *unstructured.Unstructured:
		named.Kind = o.GroupVersionKind().GroupKind().String()
	default:
		named.Kind = reflect.TypeOf(object).Elem().Name()
	}
	return named
}
