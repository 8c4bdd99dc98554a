package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Tenant is an organization. Its space is the namespaces labelled
// tenantgate.io/tenant with its name.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:metadata:annotations="multi-tenancy.k8s.io/published=true"
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Namespaces,type=integer,JSONPath=`.status.namespaces`
// +kubebuilder:printcolumn:name=Usage,type=string,JSONPath=`.status.fullest`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Tenant struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   TenantSpec   `json:"spec,omitzero"`
	Status TenantStatus `json:"status,omitzero"`
}

// TenantList is a list of Tenants.
//
// +kubebuilder:object:root=true
type TenantList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Tenant `json:"items"`
}

// TenantSpec holds a tenant's settings. Its owners may change only owners.
type TenantSpec struct {
	// Identities are the upstream values whose users belong to this tenant.
	// Each belongs to one tenant at most.
	// +optional
	Identities []Identity `json:"identities,omitempty"`

	// Owners may do everything in the tenant's space that a tenant can.
	// +optional
	// +kubebuilder:validation:MaxItems=100
	Owners []Subject `json:"owners,omitempty"`

	// Quota limits all of the tenant's namespaces together, by the names of a
	// ResourceQuota, count/namespaces and bytes/<resource>. If it is empty, the default applies.
	// +optional
	Quota corev1.ResourceList `json:"quota,omitempty"`

	// DefaultRequests are given to a container that leaves out a limited
	// request. If the field is absent, the default applies.
	// +optional
	DefaultRequests corev1.ResourceList `json:"defaultRequests,omitzero"`

	// WritesPerSecond limits the tenant's own callers, on each replica. The default is no limit.
	// +optional
	WritesPerSecond int32 `json:"writesPerSecond,omitempty"`

	// ReviewMillisPerSecond is the time that each replica spends on the tenant's
	// access and admission reviews. The default is the server's --tenant-review-millis.
	// +optional
	// +kubebuilder:validation:Minimum=0
	ReviewMillisPerSecond int32 `json:"reviewMillisPerSecond,omitempty"`

	// RegoMillisPerSecond is the time that each replica spends on the tenant's
	// own RegoPolicies. The default is the server's --tenant-rego-millis.
	// +optional
	// +kubebuilder:validation:Minimum=0
	RegoMillisPerSecond int32 `json:"regoMillisPerSecond,omitempty"`

	// Nodes says where the tenant's pods may run.
	// +optional
	Nodes Nodes `json:"nodes,omitzero"`

	// Ceiling names a ClusterRole that no grant in the tenant's namespaces can
	// exceed, an owner's included. If it does not exist, all is denied there.
	// +optional
	Ceiling string `json:"ceiling,omitempty"`

	// PodSecurity is the loosest Pod Security level that the tenant's
	// namespaces may enforce. The default is baseline.
	// +optional
	PodSecurity PodSecurityLevel `json:"podSecurity,omitempty"`

	// Allow lifts limits that protect the tenant's neighbours.
	// +optional
	Allow Allowances `json:"allow,omitzero"`

	// NetworkIsolation, if present, keeps a NetworkPolicy in each namespace that admits only the tenant's own pods.
	// +optional
	NetworkIsolation *NetworkIsolation `json:"networkIsolation,omitempty"`

	// Creator marks a self-service tenant, which has no identities. Its subjects
	// are those of its creator's tenant. It is filled in, and never changes.
	// +optional
	Creator *Creator `json:"creator,omitempty"`

	// Suspended refuses the tenant's requests and its new pods. Running pods stay.
	// +optional
	Suspended bool `json:"suspended,omitempty"`
}

// NetworkIsolation says who else may connect to a tenant's pods.
type NetworkIsolation struct {
	// SystemNamespaces are those of an ingress controller, monitoring and the like.
	// +optional
	SystemNamespaces []string `json:"systemNamespaces,omitempty"`
}

// Creator is the user who made a self-service tenant, and whose limit it counts against.
type Creator struct {
	// Tenant is the user's own.
	Tenant string `json:"tenant"`
	// Name is the user's.
	Name string `json:"name"`
}

// Identity is a value by which a provider tells tenants apart.
type Identity struct {
	// Provider is the name of an IdentityProvider. While none has that name, the entry does nothing.
	Provider string `json:"provider"`
	// Value is a Keystone domain id, "scope:system", or a value of the tenant claim.
	Value string `json:"value"`
}

// SubjectKind is the kind of a Subject.
//
// +kubebuilder:validation:Enum=User;Group;ServiceAccount
type SubjectKind string

// The kinds of Subject.
const (
	UserKind           SubjectKind = "User"
	GroupKind          SubjectKind = "Group"
	ServiceAccountKind SubjectKind = "ServiceAccount"
)

// Subject is a user, group or service account of one tenant.
type Subject struct {
	// Kind is User, Group or ServiceAccount.
	Kind SubjectKind `json:"kind"`
	// Name is as `kubectl auth whoami` shows it; for a service account, its bare name.
	Name string `json:"name"`
	// Namespace is a service account's.
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// Tenant is the subject's, if it is not that of the object which names it.
	// +optional
	Tenant string `json:"tenant,omitempty"`
}

// Allowances are things that a tenant may not do unless an operator says so.
type Allowances struct {
	// Endpoints lets the tenant write Endpoints and EndpointSlices, with which
	// it can point a Service at any address.
	// +optional
	Endpoints bool `json:"endpoints,omitempty"`

	// PriorityClasses are those that its pods may name, besides the cluster's default.
	// +optional
	PriorityClasses []string `json:"priorityClasses,omitempty"`

	// ExternalIPs are the addresses and CIDR ranges that its Services may claim.
	// +optional
	ExternalIPs []string `json:"externalIPs,omitempty"`

	// CrossTenantAffinity lets its pods require affinity or anti-affinity to pods
	// outside its namespaces, with which it can keep those off any node.
	// +optional
	CrossTenantAffinity bool `json:"crossTenantAffinity,omitempty"`

	// ExistingVolumes lets its claims pick a PersistentVolume by name or by
	// selector, also one that another tenant has used.
	// +optional
	ExistingVolumes bool `json:"existingVolumes,omitempty"`
}

// Nodes places a tenant's pods.
type Nodes struct {
	// Selector is added to each pod, and cannot be overridden.
	// +optional
	Selector map[string]string `json:"selector,omitempty"`

	// AllowedKeys may be used in node selectors, node affinity and tolerations.
	// +optional
	AllowedKeys []string `json:"allowedKeys,omitempty"`
}

// TenantStatus is what the controller last saw of a Tenant.
type TenantStatus struct {
	// ObservedGeneration is the one that the conditions and the people are of.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	People `json:",inline"`

	// Namespaces is their number, less the home.
	// +optional
	Namespaces *int32 `json:"namespaces,omitempty"`

	// Quota is the one in force. A default limit on policy is shown once half of it is used.
	// +optional
	Quota corev1.ResourceList `json:"quota,omitempty"`

	// Used lacks a name whose resource cannot be counted.
	// +optional
	Used corev1.ResourceList `json:"used,omitempty"`

	// Fullest is the amount that is nearest its limit.
	// +optional
	Fullest string `json:"fullest,omitempty"`

	// LastThrottled says when a replica last found that the tenant had spent a share of time.
	// +optional
	LastThrottled *Throttling `json:"lastThrottled,omitempty"`

	// Conditions has Ready and Distributed, with the cause when one is false.
	// Counted and WithinShare are there only while they are false.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Throttling is a time at which a tenant was refused for what it had cost.
type Throttling struct {
	// Time is at most half a minute before the last refusal.
	Time metav1.Time `json:"time"`
	// Share names what was spent, such as reviews or Rego.
	Share string `json:"share"`
}

// MaxMembers bounds a list of members.
const MaxMembers = 100

// People are those who own a tenant or a namespace, or are bound in it.
type People struct {
	// Owners leaves out those who are owners by a Keystone role.
	// +optional
	Owners []Subject `json:"owners,omitempty"`

	// Members are the first 100 subjects of its RoleBindings.
	// +optional
	Members []Subject `json:"members,omitempty"`

	// MemberCount is the number of all of them.
	// +optional
	MemberCount int `json:"memberCount,omitempty"`
}
