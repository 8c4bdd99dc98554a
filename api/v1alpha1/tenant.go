package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Tenant is one organization that shares the cluster. It owns the namespaces whose label tenantgate.io/tenant has its
// name.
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
// +kubebuilder:printcolumn:name=Class,type=string,JSONPath=`.spec.class`
type Tenant struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec TenantSpec `json:"spec,omitzero"`
	// +kubebuilder:default={observedGeneration:-1}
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

// TenantSpec holds a tenant's settings. Only an operator can change them, except that owners can change spec.owners.
type TenantSpec struct {
	// Class names a TenantClass. The tenant gets the class's settings, except those that it sets itself. Maps are
	// merged by key, and a list replaces the class's list.
	// +optional
	Class string `json:"class,omitempty"`

	// Identities map users to this tenant, by their Keystone domain or by a claim. Only one tenant can list an
	// identity.
	// +optional
	Identities []Identity `json:"identities,omitempty"`

	// MembersFrom names the tenant that this tenant's people sign in to. This tenant then has no identities, and its
	// owners and RoleBindings name the users and groups of that one.
	// +optional
	MembersFrom string `json:"membersFrom,omitempty"`

	// Owners hold every right in all of the tenant's namespaces. The ceiling and the forbidden requests still apply to
	// them.
	// +optional
	// +kubebuilder:validation:MaxItems=100
	Owners []Subject `json:"owners,omitempty"`

	// Quota limits all of the tenant's namespaces together. It takes the names that a ResourceQuota takes, and also
	// count/namespaces and bytes/<resource>. If it is empty, the server's default applies.
	// +optional
	Quota corev1.ResourceList `json:"quota,omitempty"`

	// DefaultRequests are added to a container that leaves out a request which the quota limits. If the field is
	// absent, the server's default applies.
	// +optional
	DefaultRequests corev1.ResourceList `json:"defaultRequests,omitzero"`

	// WritesPerSecond limits the writes of the tenant's members, on each replica. The default is no limit.
	// +optional
	WritesPerSecond int32 `json:"writesPerSecond,omitempty"`

	// ReviewMillisPerSecond is the most time that each replica spends on the tenant's access and admission reviews. The
	// default is the server's --tenant-review-millis.
	// +optional
	// +kubebuilder:validation:Minimum=0
	ReviewMillisPerSecond int32 `json:"reviewMillisPerSecond,omitempty"`

	// RegoMillisPerSecond is the most time that each replica spends on the tenant's own RegoPolicies. The default is
	// the server's --tenant-rego-millis.
	// +optional
	// +kubebuilder:validation:Minimum=0
	RegoMillisPerSecond int32 `json:"regoMillisPerSecond,omitempty"`

	// Nodes says where the tenant's pods may run.
	// +optional
	Nodes Nodes `json:"nodes,omitzero"`

	// Ceiling names a ClusterRole. A tenant caller's request in the tenant's namespaces is denied unless that role
	// covers it, even for an owner. If the role does not exist, all such requests are denied.
	// +optional
	Ceiling string `json:"ceiling,omitempty"`

	// PodSecurity is the loosest Pod Security level that the tenant's
	// namespaces may enforce. The default is baseline.
	// +optional
	PodSecurity PodSecurityLevel `json:"podSecurity,omitempty"`

	// Allow says what the tenant may use.
	// +optional
	Allow Allowances `json:"allow,omitzero"`

	// NetworkIsolation, if present, keeps a NetworkPolicy in each of the tenant's namespaces. It admits traffic only
	// from the tenant's own pods.
	// +optional
	NetworkIsolation *NetworkIsolation `json:"networkIsolation,omitempty"`

	// Defaults are filled into the tenant's pods, claims and Ingresses.
	// +optional
	Defaults *Defaults `json:"defaults,omitempty"`

	// Metadata holds the labels and annotations that are set on the tenant's objects, and that it cannot change.
	// +optional
	Metadata *Metadata `json:"metadata,omitempty"`

	// Objects are kept in each of the tenant's namespaces. Their strings can use $(tenant) and $(namespace).
	// +optional
	Objects []runtime.RawExtension `json:"objects,omitzero"`

	// Secrets names Secrets in tenantgate-system. A copy of each is kept in each of the tenant's namespaces.
	// +optional
	Secrets []string `json:"secrets,omitzero"`

	// Creator marks a self-service tenant. Such a tenant has no identities, and its bindings name the users and groups
	// of its creator's tenant. tenantgate fills the field in, and it cannot be changed.
	// +optional
	Creator *Creator `json:"creator,omitempty"`

	// Suspended refuses the tenant's requests and its new pods. Running pods stay.
	// +optional
	Suspended bool `json:"suspended,omitempty"`

	// ReadOnly freezes the tenant. Reads go on, and tenant callers' writes are refused. Controllers still replace pods.
	// +optional
	ReadOnly bool `json:"readOnly,omitempty"`

	// PreventDeletion refuses the deletion of this Tenant, even by an operator.
	// +optional
	PreventDeletion bool `json:"preventDeletion,omitempty"`
}

// NetworkIsolation says who else may connect to a tenant's pods.
type NetworkIsolation struct {
	// SystemNamespaces may also connect. List those of an ingress controller and of monitoring, for example.
	// +optional
	SystemNamespaces []string `json:"systemNamespaces,omitzero"`
}

// Creator is the user who made a self-service tenant, and whose limit it counts against.
type Creator struct {
	// Tenant is the tenant that the user belongs to.
	Tenant string `json:"tenant"`
	// Name is the name of the user.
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
	// Name is the name that `kubectl auth whoami` shows. For a service account, it is the name of the ServiceAccount
	// object.
	Name string `json:"name"`
	// Namespace is the namespace of a service account.
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// Tenant is the tenant that the subject belongs to. Set it only for a subject from another tenant.
	// +optional
	Tenant string `json:"tenant,omitempty"`
}

// Nodes places a tenant's pods.
type Nodes struct {
	// Selector is added to the nodeSelector of each pod. The tenant cannot override it.
	// +optional
	Selector map[string]string `json:"selector,omitempty"`

	// AllowedKeys lists the keys that the tenant may use in node selectors, node affinity and tolerations.
	// +optional
	AllowedKeys []string `json:"allowedKeys,omitzero"`

	// Tolerations are added to each pod.
	// +optional
	Tolerations []corev1.Toleration `json:"tolerations,omitzero"`

	// Visible lets the tenant read the nodes of its selector through the gateway. Without a selector, that is all
	// nodes.
	// +optional
	Visible *bool `json:"visible,omitempty"`
}

// TenantStatus is what the controller last saw of a Tenant.
type TenantStatus struct {
	// ObservedGeneration is the generation that the conditions, the owners and the members describe.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	People `json:",inline"`

	// Settings are the settings in force for a tenant that has a class. Of each object, only the kind and the name are
	// shown. While the class is missing or broken, these are the last settings that were in force.
	// +optional
	Settings *Settings `json:"settings,omitempty"`

	// LinkedTenants lists the other tenants that the spec names, and that have existed since it named them. If one is
	// deleted, a new Tenant of that name needs a confirmation.
	// +optional
	LinkedTenants []string `json:"linkedTenants,omitempty"`

	// Namespaces is the number of the tenant's namespaces, without its home.
	// +optional
	Namespaces *int32 `json:"namespaces,omitempty"`

	// Quota is the quota in force. A default limit on policy objects is shown once half of it is used.
	// +optional
	Quota corev1.ResourceList `json:"quota,omitempty"`

	// Used is the usage for each name of the quota. A name is absent if its resource cannot be counted.
	// +optional
	Used corev1.ResourceList `json:"used,omitempty"`

	// Fullest shows the quota name whose usage is nearest to its limit.
	// +optional
	Fullest string `json:"fullest,omitempty"`

	// LastThrottled says when a replica last refused the tenant because it had spent a share of time.
	// +optional
	LastThrottled *Throttling `json:"lastThrottled,omitempty"`

	// Conditions has Ready and Distributed, with the cause when one is false. Counted, Effective and WithinShare are
	// present only while they are false. Stalled is present only while it is true.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Throttling records that a tenant was refused because it had spent a share of time.
type Throttling struct {
	// Time is at most half a minute before the last refusal.
	Time metav1.Time `json:"time"`
	// Share names what was spent, such as reviews or Rego.
	Share string `json:"share"`
}

// MaxMembers bounds a list of members.
const MaxMembers = 100

// People are the owners of a tenant or a namespace, and the subjects of its RoleBindings.
type People struct {
	// Owners lists the owners. It leaves out users who are owners through a Keystone role.
	// +optional
	Owners []Subject `json:"owners,omitempty"`

	// Members are the first 100 subjects of its RoleBindings.
	// +optional
	Members []Subject `json:"members,omitempty"`

	// MemberCount is the number of distinct subjects, including those that members leaves out.
	// +optional
	MemberCount int `json:"memberCount,omitempty"`
}
