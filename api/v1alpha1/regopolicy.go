package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// RegoPolicy judges requests or objects with Rego. In the system's home it applies to everybody. In a tenant's home it
// applies to that tenant's namespaces, and can only deny.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:metadata:annotations="multi-tenancy.k8s.io/published=true"
// +kubebuilder:printcolumn:name=Target,type=string,JSONPath=`.spec.target`
// +kubebuilder:printcolumn:name=Enforcement,type=string,JSONPath=`.spec.enforcement`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type RegoPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec RegoPolicySpec `json:"spec"`
	// +kubebuilder:default={observedGeneration:-1}
	Status RegoPolicyStatus `json:"status,omitzero"`
}

// RegoPolicyList is a list of RegoPolicies.
//
// +kubebuilder:object:root=true
type RegoPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []RegoPolicy `json:"items"`
}

// RegoTarget is the kind of review that a policy judges.
//
// +kubebuilder:validation:Enum=admission;authorization
type RegoTarget string

// The targets.
const (
	AdmissionTarget     RegoTarget = "admission"
	AuthorizationTarget RegoTarget = "authorization"
)

// Enforcement says what happens when a policy denies a request.
//
// +kubebuilder:validation:Enum=enforce;warn;audit
type Enforcement string

// The enforcements.
const (
	Enforce Enforcement = "enforce"
	Warn    Enforcement = "warn"
	Audit   Enforcement = "audit"
)

// RegoPolicySpec is a program, its parameters, and the reviews that it sees.
type RegoPolicySpec struct {
	// Target is admission or authorization.
	// +optional
	// +kubebuilder:default=admission
	Target RegoTarget `json:"target,omitempty"`

	// Enforcement is enforce, warn or audit.
	// +optional
	// +kubebuilder:default=enforce
	Enforcement Enforcement `json:"enforcement,omitempty"`

	// Match selects the reviews that the policy judges. A review must match all of its fields.
	// +optional
	Match RegoMatch `json:"match,omitzero"`

	// Modules are Rego source. The first module's package defines the rule deny, violation or allow. The other modules
	// are its libraries.
	Modules []string `json:"modules"`

	// Rule, if set, is the only one of the rules deny, violation and allow that is evaluated.
	// +optional
	Rule string `json:"rule,omitempty"`

	// RegoVersion is v1, the default, or v0.
	// +optional
	RegoVersion string `json:"regoVersion,omitempty"`

	// Parameters is passed to the policy as input.parameters.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	Parameters *runtime.RawExtension `json:"parameters,omitempty"`
}

// RegoMatch selects reviews. An empty field selects all. The API server keeps an unknown field, so that admission can
// refuse it. If a misspelt field were pruned, the policy would match too much.
//
// +kubebuilder:pruning:PreserveUnknownFields
type RegoMatch struct {
	// Kinds lists the kinds of object to match. It is for the target admission.
	// +optional
	Kinds []KindMatch `json:"kinds,omitempty"`

	// Operations are CREATE, UPDATE and DELETE. The default is the first two.
	// +optional
	Operations []string `json:"operations,omitempty"`

	// Verbs lists the verbs to match. It is for the target authorization.
	// +optional
	Verbs []string `json:"verbs,omitempty"`

	// APIGroups lists the API groups to match. It is for the target authorization.
	// +optional
	APIGroups []string `json:"apiGroups,omitempty"`

	// Resources are as in an RBAC rule: "pods" does not cover "pods/exec".
	// +optional
	Resources []string `json:"resources,omitempty"`

	// Scope is Namespaced, Cluster or "*".
	// +optional
	Scope string `json:"scope,omitempty"`

	// Name is the name of the object. It may start or end with "*".
	// +optional
	Name string `json:"name,omitempty"`

	// Namespaces lists names, which may start or end with "*". A cluster-scoped object matches this field,
	// excludedNamespaces and namespaceSelector, whatever they say.
	// +optional
	Namespaces []string `json:"namespaces,omitempty"`

	// ExcludedNamespaces are written like Namespaces.
	// +optional
	ExcludedNamespaces []string `json:"excludedNamespaces,omitempty"`

	// NamespaceSelector matches the labels of the namespace.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// TenantSelector matches the labels of the Tenant that owns the target.
	// +optional
	TenantSelector *metav1.LabelSelector `json:"tenantSelector,omitempty"`

	// LabelSelector matches the labels of the old or the new object. It is for the target admission.
	// +optional
	LabelSelector *metav1.LabelSelector `json:"labelSelector,omitempty"`
}

// KindMatch picks kinds. An empty list, or "*", is all.
type KindMatch struct {
	// APIGroups has "" for the core group.
	// +optional
	APIGroups []string `json:"apiGroups,omitempty"`

	// Kinds are like "Pod".
	// +optional
	Kinds []string `json:"kinds,omitempty"`
}

// RegoPolicyStatus is what the controller last saw of a RegoPolicy.
type RegoPolicyStatus struct {
	// ObservedGeneration is the generation that the Ready condition describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions has Ready, with the cause when it is false.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
