package tenancy

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// PublicClass is a cluster-wide kind that every tenant may read.
type PublicClass struct {
	schema.GroupResource
	Kind string
}

// PublicClasses returns the cluster-wide kinds that every tenant may read.
func PublicClasses() []PublicClass { return slices.Clone(publicClasses) }

// PublicRoles returns the names of the ClusterRoles that every tenant may read.
func PublicRoles() []string { return []string{"view", "edit", "admin"} }

var publicClasses = []PublicClass{
	{schema.GroupResource{Group: "gateway.networking.k8s.io", Resource: "gatewayclasses"}, "GatewayClass"},
	{schema.GroupResource{Group: "networking.k8s.io", Resource: "ingressclasses"}, "IngressClass"},
	{schema.GroupResource{Group: "node.k8s.io", Resource: "runtimeclasses"}, "RuntimeClass"},
	{schema.GroupResource{Group: "resource.k8s.io", Resource: "deviceclasses"}, "DeviceClass"},
	{schema.GroupResource{Group: "scheduling.k8s.io", Resource: "priorityclasses"}, "PriorityClass"},
	{schema.GroupResource{Group: "storage.k8s.io", Resource: "storageclasses"}, "StorageClass"},
	{schema.GroupResource{Group: "storage.k8s.io", Resource: "volumeattributesclasses"}, "VolumeAttributesClass"},
}

// IsPublicClass reports whether a resource is one of PublicClasses.
func IsPublicClass(resource schema.GroupResource) bool {
	return slices.ContainsFunc(publicClasses, func(class PublicClass) bool { return class.GroupResource == resource })
}

func isPublicKind(kind schema.GroupKind) bool {
	return slices.ContainsFunc(publicClasses, func(class PublicClass) bool {
		return class.Group == kind.Group && class.Kind == kind.Kind
	})
}
