package capsule

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// object is any object that has a spec. Only a few fields of a status are read, so an unknown one is no finding.
type object[Spec any] struct {
	metav1.TypeMeta
	metav1.ObjectMeta `json:"metadata"`

	Spec   Spec   `json:"spec"`
	Status opaque `json:"status"`
}

// tenantSpec has the fields of v1beta2. Those of v1beta1 are a subset.
type tenantSpec struct {
	Owners      []owner `json:"owners"`
	Permissions struct {
		MatchOwners         []*metav1.LabelSelector `json:"matchOwners"`
		AllowOwnerPromotion *bool                   `json:"allowOwnerPromotion"`
	} `json:"permissions"`
	AdditionalRoleBindings []binding `json:"additionalRoleBindings"`

	NamespaceOptions namespaceOptions `json:"namespaceOptions"`
	ServiceOptions   serviceOptions   `json:"serviceOptions"`
	PodOptions       struct {
		AdditionalMetadata keys `json:"additionalMetadata"`
	} `json:"podOptions"`
	IngressOptions struct {
		AllowedClasses         *classList `json:"allowedClasses"`
		AllowedHostnames       *allowList `json:"allowedHostnames"`
		AllowWildcardHostnames bool       `json:"allowWildcardHostnames"`
		HostnameCollisionScope string     `json:"hostnameCollisionScope"`
	} `json:"ingressOptions"`
	GatewayOptions struct {
		AllowedClasses *classList `json:"allowedClasses"`
	} `json:"gatewayOptions"`

	StorageClasses      *classList          `json:"storageClasses"`
	PriorityClasses     *classList          `json:"priorityClasses"`
	RuntimeClasses      *classList          `json:"runtimeClasses"`
	DeviceClasses       *classList          `json:"deviceClasses"`
	ContainerRegistries *allowList          `json:"containerRegistries"`
	ImagePullPolicies   []corev1.PullPolicy `json:"imagePullPolicies"`
	NodeSelector        map[string]string   `json:"nodeSelector"`

	NetworkPolicies struct {
		Items []networkingv1.NetworkPolicySpec `json:"items"`
	} `json:"networkPolicies"`
	LimitRanges struct {
		Items []corev1.LimitRangeSpec `json:"items"`
	} `json:"limitRanges"`
	ResourceQuotas struct {
		Scope string                     `json:"scope"`
		Items []corev1.ResourceQuotaSpec `json:"items"`
	} `json:"resourceQuotas"`

	Rules             []rule `json:"rules"`
	Cordoned          bool   `json:"cordoned"`
	PreventDeletion   bool   `json:"preventDeletion"`
	ForceTenantPrefix *bool  `json:"forceTenantPrefix"`
	Data              opaque `json:"data"`
}

type tenantStatus struct {
	Namespaces []string `json:"namespaces"`
	Spaces     []struct {
		Name string `json:"name"`
	} `json:"spaces"`
	Owners     []person `json:"owners"`
	Promotions []person `json:"promotions"`
}

type person struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

type owner struct {
	person
	keys
	ClusterRoles  []string `json:"clusterRoles"`
	ProxySettings opaque   `json:"proxySettings"`
}

type tenantOwnerSpec struct {
	person
	ClusterRoles []string `json:"clusterRoles"`
	// Aggregate makes the subject one of Capsule's users. Here, its identity provider does that.
	Aggregate *bool `json:"aggregate"`
}

type binding struct {
	keys
	ClusterRoleName string           `json:"clusterRoleName"`
	Subjects        []rbacv1.Subject `json:"subjects"`
}

type keys struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

type metadataOptions struct {
	AdditionalMetadata   keys     `json:"additionalMetadata"`
	ForbiddenLabels      denyList `json:"forbiddenLabels"`
	ForbiddenAnnotations denyList `json:"forbiddenAnnotations"`
}

type namespaceOptions struct {
	metadataOptions
	Quota                  *int64 `json:"quota"`
	AdditionalMetadataList []struct {
		keys
		NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector"`
	} `json:"additionalMetadataList"`
	RequiredMetadata    opaque `json:"requiredMetadata"`
	ManagedMetadataOnly bool   `json:"managedMetadataOnly"`
}

type serviceOptions struct {
	metadataOptions
	AllowedServices struct {
		NodePort     *bool `json:"nodePort"`
		LoadBalancer *bool `json:"loadBalancer"`
		ExternalName *bool `json:"externalName"`
	} `json:"allowedServices"`
	ExternalIPs struct {
		Allowed []string `json:"allowed"`
	} `json:"externalIPs"`
}

type allowList struct {
	Allowed      []string `json:"allowed"`
	AllowedRegex string   `json:"allowedRegex"`
}

type classList struct {
	allowList
	metav1.LabelSelector
	Default string `json:"default"`
}

type denyList struct {
	Denied      []string `json:"denied"`
	DeniedRegex string   `json:"deniedRegex"`
}
