package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// TenantClass holds the settings that many tenants share. A Tenant names it in spec.class, and can override each field.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Default,type=string,JSONPath=`.metadata.annotations.tenantgate\.io/default-class`
// +kubebuilder:printcolumn:name=Tenants,type=integer,JSONPath=`.status.tenants`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type TenantClass struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec Settings `json:"spec,omitzero"`
	// +kubebuilder:default={observedGeneration:-1}
	Status TenantClassStatus `json:"status,omitzero"`
}

// TenantClassList is a list of TenantClasses.
//
// +kubebuilder:object:root=true
type TenantClassList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []TenantClass `json:"items"`
}

// Settings are the fields that a TenantClass and a Tenant both have.
type Settings struct {
	// Quota limits all of a tenant's namespaces together. It is merged over the server's default quota.
	// +optional
	Quota corev1.ResourceList `json:"quota,omitempty"`

	// DefaultRequests are added to a container that leaves out a request which the quota limits. They are merged over
	// the server's defaults. An empty map removes those.
	// +optional
	DefaultRequests corev1.ResourceList `json:"defaultRequests,omitzero"`

	// WritesPerSecond limits the writes of each tenant's members, on each replica.
	// +optional
	WritesPerSecond int32 `json:"writesPerSecond,omitempty"`

	// ReviewMillisPerSecond is the most time that each replica spends on a tenant's access and admission reviews.
	// +optional
	ReviewMillisPerSecond int32 `json:"reviewMillisPerSecond,omitempty"`

	// RegoMillisPerSecond is the most time that each replica spends on a tenant's own RegoPolicies.
	// +optional
	RegoMillisPerSecond int32 `json:"regoMillisPerSecond,omitempty"`

	// Nodes says where a tenant's pods may run.
	// +optional
	Nodes Nodes `json:"nodes,omitzero"`

	// Ceiling names a ClusterRole. A tenant caller's request in the tenant's namespaces is denied unless that role
	// covers it.
	// +optional
	Ceiling string `json:"ceiling,omitempty"`

	// PodSecurity is the loosest Pod Security level that a tenant's namespaces may enforce. The default is baseline.
	// +optional
	PodSecurity PodSecurityLevel `json:"podSecurity,omitempty"`

	// Allow says what a tenant may use.
	// +optional
	Allow Allowances `json:"allow,omitzero"`

	// NetworkIsolation, if present, keeps a NetworkPolicy in each namespace. It admits traffic only from the tenant's
	// own pods.
	// +optional
	NetworkIsolation *NetworkIsolation `json:"networkIsolation,omitempty"`

	// Defaults are filled into a tenant's pods, claims and Ingresses.
	// +optional
	Defaults *Defaults `json:"defaults,omitempty"`

	// Metadata holds the labels and annotations that are set on a tenant's objects, and that it cannot change.
	// +optional
	Metadata *Metadata `json:"metadata,omitempty"`

	// Objects are kept in each of a tenant's namespaces. Their strings can use $(tenant) and $(namespace).
	// +optional
	Objects []runtime.RawExtension `json:"objects,omitzero"`

	// Secrets names Secrets in tenantgate-system. A copy of each is kept in each of a tenant's namespaces.
	// +optional
	Secrets []string `json:"secrets,omitzero"`
}

// Defaults are filled into an object that leaves them out.
type Defaults struct {
	// StorageClass is for a claim that names none. It takes the place of the cluster's default.
	// +optional
	StorageClass string `json:"storageClass,omitempty"`

	// IngressClass is for an Ingress that names none. It takes the place of the cluster's default.
	// +optional
	IngressClass string `json:"ingressClass,omitempty"`

	// RuntimeClass is for a pod that names none.
	// +optional
	RuntimeClass string `json:"runtimeClass,omitempty"`

	// PriorityClass is for a pod that names none. It takes the place of the cluster's default.
	// +optional
	PriorityClass string `json:"priorityClass,omitempty"`

	// ImagePullSecrets are added to each pod.
	// +optional
	ImagePullSecrets []string `json:"imagePullSecrets,omitzero"`

	// ImagePullPolicy replaces the policy of each container and image volume. With Always, a tenant cannot run another
	// tenant's private image from a node's cache.
	// +optional
	// +kubebuilder:validation:Enum=Always;IfNotPresent;Never
	ImagePullPolicy corev1.PullPolicy `json:"imagePullPolicy,omitempty"`
}

// Metadata holds labels and annotations by the kind of object that they are for.
type Metadata struct {
	// Namespaces is for a tenant's namespaces, including those that exist already.
	// +optional
	Namespaces ObjectMetadata `json:"namespaces,omitzero"`

	// Pods is for a tenant's new pods.
	// +optional
	Pods ObjectMetadata `json:"pods,omitzero"`

	// Services is for a tenant's Services. An existing one gets it with its next update.
	// +optional
	Services ObjectMetadata `json:"services,omitzero"`
}

// ObjectMetadata holds the labels and annotations that an operator controls on one kind of object.
type ObjectMetadata struct {
	// Labels are set, and a tenant cannot change or remove them. Values can use $(tenant) and $(namespace).
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Annotations are set, and a tenant cannot change or remove them. Values can use $(tenant) and $(namespace).
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`

	// ProtectedLabels lists more keys that a tenant cannot set, change or remove. "*" matches any run of characters.
	// +optional
	ProtectedLabels []string `json:"protectedLabels,omitzero"`

	// ProtectedAnnotations is like protectedLabels, for annotations.
	// +optional
	ProtectedAnnotations []string `json:"protectedAnnotations,omitzero"`
}

// TenantClassStatus is what the controller last saw of a TenantClass.
type TenantClassStatus struct {
	// ObservedGeneration is the generation that the conditions describe.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Tenants is the number of Tenants that name the class.
	// +optional
	Tenants *int32 `json:"tenants,omitempty"`

	// Conditions has Ready, with the cause when it is false.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
