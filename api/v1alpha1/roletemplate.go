package v1alpha1

import (
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RoleTemplate keeps a Role, and a binding to it, in many namespaces. In the system's home it applies to all tenants.
// In a tenant's home it applies to that tenant.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:metadata:annotations="multi-tenancy.k8s.io/published=true"
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Namespaces,type=integer,JSONPath=`.status.namespaces`
// +kubebuilder:printcolumn:name=Updated,type=integer,JSONPath=`.status.updated`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type RoleTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec RoleTemplateSpec `json:"spec"`
	// +kubebuilder:default={observedGeneration:-1}
	Status RoleTemplateStatus `json:"status,omitzero"`
}

// RoleTemplateList is a list of RoleTemplates.
//
// +kubebuilder:object:root=true
type RoleTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []RoleTemplate `json:"items"`
}

// TemplateScope is a kind of namespace.
//
// +kubebuilder:validation:Enum=Organization;Project
type TemplateScope string

// The scopes.
const (
	// InOrganization is a tenant's home alone.
	InOrganization TemplateScope = "Organization"
	// InProjects is its other namespaces.
	InProjects TemplateScope = "Project"
)

// Audience is who a templated Role is bound to.
//
// +kubebuilder:validation:Enum=Owners;Everyone
type Audience string

// The audiences.
const (
	OwnersAudience   Audience = "Owners"
	EveryoneAudience Audience = "Everyone"
)

// RoleTemplateSpec describes a Role, the namespaces that get it, and who is bound to it. The API server keeps an
// unknown field, so that admission can refuse it. If a misspelt selector were pruned, every project would get the Role.
//
// +kubebuilder:pruning:PreserveUnknownFields
type RoleTemplateSpec struct {
	// Rules are the rules of the Role.
	Rules []rbacv1.PolicyRule `json:"rules"`

	// Scopes has Organization for the home, Project for the other namespaces, or both.
	Scopes []TemplateScope `json:"scopes"`

	// BindTo has Owners, Everyone or both. If it is empty, no RoleBinding is created.
	// +optional
	BindTo []Audience `json:"bindTo,omitempty"`

	// NamespaceSelector selects the projects that get the Role. The default is all of them.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
}

// RoleTemplateStatus shows the rollout.
type RoleTemplateStatus struct {
	// ObservedGeneration is the generation that the Ready condition describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Namespaces is the number of namespaces that the template applies to.
	// +optional
	Namespaces *int32 `json:"namespaces,omitempty"`

	// Updated is the number of those namespaces whose copies are of the generation that the Ready condition observed.
	// +optional
	Updated *int32 `json:"updated,omitempty"`

	// Conditions has Ready, with the cause when it is false.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
