// Package v1alpha1 defines tenantgate's kinds, the keys it reads on other
// objects, and what makes each of them valid. The CRDs are generated from it.
//
// +kubebuilder:object:generate=true
// +groupName=tenantgate.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Group is the API group of tenantgate's kinds, and the prefix of its keys.
const Group = "tenantgate.io"

// ViewsGroup is the aggregated API of organizations and projects.
const ViewsGroup = "views." + Group

// GroupVersion identifies the kinds of this package.
var GroupVersion = schema.GroupVersion{Group: Group, Version: "v1alpha1"}

// AddToScheme registers the kinds of this package.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Tenant{}, &TenantList{}, &IdentityProvider{}, &IdentityProviderList{},
		&AccessPolicy{}, &AccessPolicyList{},
		&RegoPolicy{}, &RegoPolicyList{}, &RoleTemplate{}, &RoleTemplateList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
