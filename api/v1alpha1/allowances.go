package v1alpha1

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Allowances say what a tenant may use. In the name of a class, "*" matches any run of characters. Every entry can use
// $(tenant) and $(namespace), except addresses, Service types and resources.
type Allowances struct {
	// Endpoints lets the tenant write Endpoints and EndpointSlices, with which
	// it can point a Service at any address.
	// +optional
	Endpoints bool `json:"endpoints,omitempty"`

	// PriorityClasses lists the classes that the tenant's pods may name, besides the default one.
	// +optional
	PriorityClasses []string `json:"priorityClasses,omitzero"`

	// ExternalIPs lists the addresses and CIDR ranges that the tenant's Services may use as external IPs.
	// +optional
	ExternalIPs []string `json:"externalIPs,omitzero"`

	// CrossTenantAffinity lets the tenant's pods require affinity or anti-affinity to pods outside its namespaces. The
	// tenant can then keep other tenants' pods off any node.
	// +optional
	CrossTenantAffinity bool `json:"crossTenantAffinity,omitempty"`

	// ExistingVolumes lets the tenant's claims pick a PersistentVolume by name or by selector. That includes volumes
	// that another tenant has used.
	// +optional
	ExistingVolumes bool `json:"existingVolumes,omitempty"`

	// Registries lists where images may come from, such as docker.io/library. An entry matches whole path segments.
	// If absent, any image is allowed.
	// +optional
	Registries []string `json:"registries,omitzero"`

	// Hosts lists the hosts of Ingresses, routes and Gateways. "*" matches within one DNS label. If absent, any host is
	// allowed that no other tenant uses.
	// +optional
	Hosts []string `json:"hosts,omitzero"`

	// ServiceTypes lists the types of Service. If absent, any type is allowed.
	// +optional
	ServiceTypes []string `json:"serviceTypes,omitzero"`

	// StorageClasses lists the classes of claims. "" stands for a claim without a class. If absent, any is allowed.
	// +optional
	StorageClasses []string `json:"storageClasses,omitzero"`

	// VolumeAttributesClasses lists the VolumeAttributesClasses of claims. If absent, any is allowed.
	// +optional
	VolumeAttributesClasses []string `json:"volumeAttributesClasses,omitzero"`

	// IngressClasses lists the classes of Ingresses. "" stands for an Ingress without a class. If absent, any is
	// allowed.
	// +optional
	IngressClasses []string `json:"ingressClasses,omitzero"`

	// GatewayClasses lists the classes of Gateways. If absent, any is allowed.
	// +optional
	GatewayClasses []string `json:"gatewayClasses,omitzero"`

	// LoadBalancerClasses lists the classes of LoadBalancer Services. "" stands for a Service without a class. If
	// absent, any is allowed.
	// +optional
	LoadBalancerClasses []string `json:"loadBalancerClasses,omitzero"`

	// RuntimeClasses lists the RuntimeClasses that pods may name. If absent, any is allowed.
	// +optional
	RuntimeClasses []string `json:"runtimeClasses,omitzero"`

	// DeviceClasses lists the DeviceClasses that claims and pods may ask for. If absent, any is allowed.
	// +optional
	DeviceClasses []string `json:"deviceClasses,omitzero"`

	// LoadBalancerIPs lists the addresses and CIDR ranges that a Service may ask its load balancer for. If absent, a
	// tenant with a class may ask for none, and a tenant without a class for any.
	// +optional
	LoadBalancerIPs []string `json:"loadBalancerIPs,omitzero"`

	// Status lists built-in resources whose status the tenant may write, such as ingresses.networking.k8s.io.
	// +optional
	Status []string `json:"status,omitzero"`

	// CustomResources lists the names of CRDs whose objects the tenant may write, besides those open to all.
	// +optional
	CustomResources []string `json:"customResources,omitzero"`

	// CustomResourceDefinitions is how many CRDs of its own the tenant may create through the gateway. If absent, none.
	// +optional
	// +kubebuilder:validation:Minimum=0
	CustomResourceDefinitions *int32 `json:"customResourceDefinitions,omitempty"`

	// VolumeSources lists the storage for which the tenant may create PersistentVolumes through the gateway. If absent,
	// it may create none.
	// +optional
	VolumeSources []VolumeSource `json:"volumeSources,omitzero"`

	// ShowSharesFrom lists the tenants whose shared namespaces the gateway adds to this tenant's lists and watches. If
	// absent, it adds those of any tenant.
	// +optional
	ShowSharesFrom []string `json:"showSharesFrom,omitzero"`

	// Withheld records which switches are written as false. On a Tenant, such a switch overrides the class.
	Withheld Switches `json:"-"`
}

// Switches has a field for each switch of Allowances.
type Switches struct{ Endpoints, CrossTenantAffinity, ExistingVolumes bool }

// allowancesJSON tells a switch that is false from one that is absent. The fields of Allowances were released as bool,
// so they cannot.
type allowancesJSON struct {
	plainAllowances
	Endpoints           *bool `json:"endpoints,omitzero"`
	CrossTenantAffinity *bool `json:"crossTenantAffinity,omitzero"`
	ExistingVolumes     *bool `json:"existingVolumes,omitzero"`
}

type plainAllowances Allowances

// MarshalJSON writes a withheld switch as false.
func (a Allowances) MarshalJSON() ([]byte, error) {
	written := func(on, withheld bool) *bool {
		if on || withheld {
			return &on
		}
		return nil
	}
	return json.Marshal(allowancesJSON{
		plainAllowances(a), written(a.Endpoints, a.Withheld.Endpoints),
		written(a.CrossTenantAffinity, a.Withheld.CrossTenantAffinity),
		written(a.ExistingVolumes, a.Withheld.ExistingVolumes),
	})
}

// UnmarshalJSON records the switches that are written as false in Withheld.
func (a *Allowances) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, a) }

// UnmarshalJSONFrom is like UnmarshalJSON. It keeps the decoder's options, such as refusing unknown fields.
func (a *Allowances) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	var written allowancesJSON
	if err := json.UnmarshalDecode(decoder, &written); err != nil {
		return err
	}
	read := func(value *bool) (on, withheld bool) { return value != nil && *value, value != nil && !*value }
	*a = Allowances(written.plainAllowances)
	a.Endpoints, a.Withheld.Endpoints = read(written.Endpoints)
	a.CrossTenantAffinity, a.Withheld.CrossTenantAffinity = read(written.CrossTenantAffinity)
	a.ExistingVolumes, a.Withheld.ExistingVolumes = read(written.ExistingVolumes)
	return nil
}
