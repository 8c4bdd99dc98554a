package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AccessPolicy grants access by attributes. It can name the users of other tenants. In a tenant's home it applies to
// that tenant's namespaces. In the system's home it can apply to any tenant's.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:metadata:annotations="multi-tenancy.k8s.io/published=true"
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Expires,type=string,JSONPath=`.spec.expires`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type AccessPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec AccessPolicySpec `json:"spec"`
	// +kubebuilder:default={observedGeneration:-1}
	Status AccessPolicyStatus `json:"status,omitzero"`
}

// AccessPolicyList is a list of AccessPolicies.
//
// +kubebuilder:object:root=true
type AccessPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []AccessPolicy `json:"items"`
}

// AccessPolicySpec is a list of ABAC lines.
type AccessPolicySpec struct {
	// Rules can only grant. A request is allowed if any rule matches it.
	// +kubebuilder:validation:MaxItems=200
	Rules []AccessRule `json:"rules"`

	// Expires is when the rules stop granting, such as 2030-01-31T18:00:00Z.
	// +optional
	Expires string `json:"expires,omitempty"`
}

// AccessRule is a line of Kubernetes' ABAC, with a tenant and a space added. The API server keeps an unknown field, so
// that admission can refuse it. If a misspelt "readOnly" were pruned, the rule would grant writes.
//
// +kubebuilder:pruning:PreserveUnknownFields
type AccessRule struct {
	// Tenant is the tenant that the user or group belongs to. The default is the tenant of the home. In an ABAC file,
	// the default is system. In the system's home, "*" means every tenant.
	// +optional
	Tenant string `json:"tenant,omitempty"`
	// User must match, if set. "*" here or in group means everybody in the tenant.
	// +optional
	User string `json:"user,omitempty"`
	// Group must match, if set.
	// +optional
	Group string `json:"group,omitempty"`

	// Space is the tenant that owns the target, or "*". The default is system. In a tenant's home the field is ignored,
	// and the space is that tenant's.
	// +optional
	Space string `json:"space,omitempty"`
	// Namespace is a name, or "*" for all in the space.
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// APIGroup is a name or "*". The default is the core group.
	// +optional
	APIGroup string `json:"apiGroup,omitempty"`
	// Resource is a plural name or "*". It covers its subresources.
	// +optional
	Resource string `json:"resource,omitempty"`
	// ClusterRole grants the rules of that role, as a RoleBinding would. It takes the place of apiGroup, resource,
	// nonResourcePath and readonly.
	// +optional
	ClusterRole string `json:"clusterRole,omitempty"`
	// NonResourcePath is a path, or a prefix followed by "*".
	// +optional
	NonResourcePath string `json:"nonResourcePath,omitempty"`

	// Readonly limits the line to get, list and watch.
	// +optional
	Readonly bool `json:"readonly,omitempty"`
}

// AccessPolicyStatus is what the controller last saw of an AccessPolicy.
type AccessPolicyStatus struct {
	// ObservedGeneration is the generation that the Ready condition describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions has Ready, with the cause when it is false.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
