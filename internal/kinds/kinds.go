// Package kinds describes each kind that tenantgate reads. The watches, the file decoder, the client's REST mapper and
// tenantgate's own RBAC rules are all derived from the table in this file.
package kinds

import (
	"reflect"
	"slices"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// All has a row for each kind that is read into a Go type.
var All = append(ourRows(), []Kind{
	row[corev1.Namespace](corev1.SchemeGroupVersion, Policy|Vital),
	row[rbacv1.Role](rbacv1.SchemeGroupVersion, Policy|Namespaced|Vital),
	row[rbacv1.RoleBinding](rbacv1.SchemeGroupVersion, Policy|Namespaced|Vital),
	row[rbacv1.ClusterRole](rbacv1.SchemeGroupVersion, Policy|Vital),
	row[rbacv1.ClusterRoleBinding](rbacv1.SchemeGroupVersion, Policy|Vital),
	row[nodev1.RuntimeClass](nodev1.SchemeGroupVersion, Policy),
	row[schedulingv1.PriorityClass](schedulingv1.SchemeGroupVersion, Policy),
	row[storagev1.StorageClass](storagev1.SchemeGroupVersion, Policy),
	row[networkingv1.IngressClass](networkingv1.SchemeGroupVersion, Policy),
	row[resourcev1.DeviceClass](resourcev1.SchemeGroupVersion, Policy|Optional),
	row[apiextensionsv1.CustomResourceDefinition](apiextensionsv1.SchemeGroupVersion, Policy),

	row[corev1.Secret](corev1.SchemeGroupVersion, Watched|Namespaced),
	row[admissionregistrationv1.ValidatingWebhookConfiguration](admissionregistrationv1.SchemeGroupVersion, Watched),

	// Without a cluster, quota counts the objects of these kinds that are in the policy files.
	row[corev1.Pod](corev1.SchemeGroupVersion, InFiles|Namespaced),
	row[corev1.Service](corev1.SchemeGroupVersion, InFiles|Namespaced),
	row[corev1.PersistentVolumeClaim](corev1.SchemeGroupVersion, InFiles|Namespaced),
}...)

// ourRows turns the table of package v1alpha1 into rows.
func ourRows() (rows []Kind) {
	for _, resource := range v1alpha1.Resources() {
		sample := resource.New()
		traits := Policy | Optional
		switch sample.(type) {
		case *v1alpha1.Tenant:
			traits = Policy | Vital
		case *v1alpha1.RegoPolicy:
			traits |= Vital
		}
		if resource.Namespaced {
			traits |= Namespaced
		}
		kind := v1alpha1.GroupVersion.WithKind(reflect.TypeOf(sample).Elem().Name())
		rows = append(rows, Kind{kind, resource.Name, func() Object { return resource.New() }, traits})
	}
	return rows
}

// Trait is a set of facts about a kind.
type Trait uint8

const (
	// Namespaced is the opposite of cluster-scoped.
	Namespaced Trait = 1 << iota
	// Watched means that every replica watches the kind in the cluster.
	Watched
	// InFiles means that a policy file's object of this kind is decoded strictly.
	InFiles
	// Vital means that any review may depend on the kind, so a replica that cannot read it is not ready.
	// If another kind cannot be read, only the requests that depend on it are refused.
	Vital
	// Optional means that the API server may not serve the kind. Tenantgate then assumes that it has no objects.
	Optional

	// Policy marks a kind that is read from the cluster and from files, and goes into the snapshot.
	Policy = Watched | InFiles
)

// Object is an object of any kind in the table.
type Object interface {
	metav1.Object
	runtime.Object
}

// Kind is a row of the table.
type Kind struct {
	schema.GroupVersionKind
	Resource string
	// New returns an empty object.
	New func() Object

	traits Trait
}

// Is reports whether the kind has all of those traits.
func (k Kind) Is(traits Trait) bool { return k.traits&traits == traits }

// GroupResource names the kind's resource. For a custom kind, its text is the name of the CRD.
func (k Kind) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: k.Group, Resource: k.Resource}
}

func row[T any, P interface {
	*T
	Object
}](version schema.GroupVersion, traits Trait) Kind {
	kind := version.WithKind(reflect.TypeFor[T]().Name())
	return Kind{kind, ResourceOf(kind).Resource, func() Object { return P(new(T)) }, traits}
}

// With returns the rows that have all of those traits.
func With(traits Trait) []Kind {
	return slices.DeleteFunc(slices.Clone(All), func(k Kind) bool { return !k.Is(traits) })
}

// Ours returns the rows of tenantgate's own kinds.
func Ours() []Kind {
	return slices.DeleteFunc(slices.Clone(All), func(k Kind) bool { return k.Group != v1alpha1.Group })
}

// Validate checks an object of tenantgate's kinds that was read from a file. It returns nothing for any other kind.
func Validate(object metav1.Object) field.ErrorList {
	if ours, ok := object.(v1alpha1.Object); ok {
		return ours.Validate()
	}
	return nil
}

// ValidateInCluster is like Validate, for an object that was read from the cluster. Some kinds have stricter rules
// there.
func ValidateInCluster(object metav1.Object) field.ErrorList {
	if stricter, ok := object.(interface{ ValidateInCluster() field.ErrorList }); ok {
		return stricter.ValidateInCluster()
	}
	return Validate(object)
}
