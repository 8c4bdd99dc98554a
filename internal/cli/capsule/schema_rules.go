package capsule

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// rule is an entry of a Tenant's spec.rules.
type rule struct {
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector"`
	Audience          opaque                `json:"audience"`
	Enforce           enforcement           `json:"enforce"`
	Permissions       struct {
		Bindings   []binding `json:"bindings"`
		Promotions opaque    `json:"promotions"`
	} `json:"permissions"`
	Quota []struct {
		corev1.ResourceQuotaSpec
		Name string `json:"name"`
	} `json:"quota"`
}

type enforcement struct {
	Action  string `json:"action"`
	Ingress struct {
		Hostnames []matcher `json:"hostnames"`
		Types     []string  `json:"types"`
	} `json:"ingress"`
	Metadata []metadataRule `json:"metadata"`
	Services struct {
		Types         []string `json:"types"`
		LoadBalancers opaque   `json:"loadBalancers"`
		ExternalNames opaque   `json:"externalNames"`
		NodePorts     opaque   `json:"nodePorts"`
	} `json:"services"`
	Workloads struct {
		Registries []struct {
			matcher
			Policy []corev1.PullPolicy `json:"policy"`
		} `json:"registries"`
		Targets    []string `json:"targets"`
		QoSClasses opaque   `json:"qosClasses"`
		Resources  opaque   `json:"resources"`
		Schedulers opaque   `json:"schedulers"`
	} `json:"workloads"`
}

type matcher struct {
	Exact  []string `json:"exact"`
	Exp    string   `json:"exp"`
	Negate bool     `json:"negate"`
}

type metadataRule struct {
	APIGroups   []string           `json:"apiGroups"`
	Kinds       []string           `json:"kinds"`
	Labels      map[string]keyRule `json:"labels"`
	Annotations map[string]keyRule `json:"annotations"`
}

type keyRule struct {
	Managed  *string `json:"managed"`
	Default  *string `json:"default"`
	Required bool    `json:"required"`
	Values   opaque  `json:"values"`
}
