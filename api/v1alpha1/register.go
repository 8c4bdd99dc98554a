// Package v1alpha1 defines tenantgate's kinds, the keys it reads on other
// objects, and what makes each of them valid. The CRDs are generated from it.
//
// +kubebuilder:object:generate=true
// +groupName=tenantgate.io
package v1alpha1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Group is the API group of tenantgate's kinds, and the prefix of its keys.
const Group = "tenantgate.io"

// ViewsGroup is the aggregated API of organizations and projects.
const ViewsGroup = "views." + Group

// GroupVersion identifies the kinds of this package.
var GroupVersion = schema.GroupVersion{Group: Group, Version: "v1alpha1"}

// resources has a row for each kind. The scheme, the watches, the file decoder, the snapshot, admission's validity
// check and tenantgate's own RBAC rules are all derived from it.
var resources = []Resource{
	clusterScoped[Tenant]("tenants", &TenantList{}),
	clusterScoped[TenantClass]("tenantclasses", &TenantClassList{}),
	clusterScoped[IdentityProvider]("identityproviders", &IdentityProviderList{}),
	namespaced[AccessPolicy]("accesspolicies", &AccessPolicyList{}),
	namespaced[RegoPolicy]("regopolicies", &RegoPolicyList{}),
	namespaced[RoleTemplate]("roletemplates", &RoleTemplateList{}),
}

// Object is an object of any kind of this package.
//
// +kubebuilder:object:generate=false
type Object interface {
	metav1.Object
	runtime.Object
	Validate() field.ErrorList
}

// Resource describes one kind of this package.
//
// +kubebuilder:object:generate=false
type Resource struct {
	// Name is the plural that URLs and RBAC rules use.
	Name string
	// Namespaced is false for a cluster-scoped kind. The objects of a namespaced kind belong in a home.
	Namespaced bool
	// New returns an empty object.
	New func() Object

	list runtime.Object
}

// Resources describes every kind of this package.
func Resources() []Resource { return slices.Clone(resources) }

func clusterScoped[T any, P interface {
	*T
	Object
}](name string, list runtime.Object) Resource {
	return Resource{Name: name, New: func() Object { return P(new(T)) }, list: list}
}

func namespaced[T any, P interface {
	*T
	Object
}](name string, list runtime.Object) Resource {
	resource := clusterScoped[T, P](name, list)
	resource.Namespaced = true
	return resource
}

// AddToScheme registers the kinds of this package.
func AddToScheme(scheme *runtime.Scheme) error {
	for _, resource := range resources {
		scheme.AddKnownTypes(GroupVersion, resource.New(), resource.list)
	}
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
