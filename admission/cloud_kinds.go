package admission

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/refusal"
)

const (
	infrastructure = "infrastructure.cluster.x-k8s.io"
	controlPlane   = "controlplane.cluster.x-k8s.io"
)

// A cloudKind says how a kind of Cluster API's gets its cloud identity.
type cloudKind struct {
	// mayUse is nil for a kind that names no identity: a template, or one that always has its cluster's.
	mayUse func(*request, identityRef) (bool, error)
	// inherits is for a machine, which otherwise has its cluster's identity.
	inherits bool
	// usesOCM is for a kind that also signs in to Red Hat's cluster manager.
	usesOCM bool
}

var vSphereVMs = schema.GroupResource{Group: infrastructure, Resource: "vspherevms"}

// cloudKinds has every kind that has been checked against its provider's source.
var cloudKinds = func() map[schema.GroupResource]cloudKind {
	kinds := map[schema.GroupResource]cloudKind{azureIdentities: {}, vSphereVMs: {}}
	add := func(group string, kind cloudKind, resources string) {
		for resource := range strings.FieldsSeq(resources) {
			kinds[schema.GroupResource{Group: group, Resource: resource}] = kind
		}
	}
	add(infrastructure, cloudKind{mayUse: mayUseAzure}, "azureclusters azuremanagedcontrolplanes")
	add(infrastructure, cloudKind{mayUse: mayUseAWS}, "awsclusters rosanetworks")
	add(infrastructure, cloudKind{mayUse: mayUseAWS, usesOCM: true}, "rosaroleconfigs")
	add(controlPlane, cloudKind{mayUse: mayUseAWS}, "awsmanagedcontrolplanes")
	add(controlPlane, cloudKind{mayUse: mayUseAWS, usesOCM: true}, "rosacontrolplanes")
	add(infrastructure, cloudKind{mayUse: mayUseOpenStack},
		"openstackclusters openstackservers openstackfloatingippools")
	add(infrastructure, cloudKind{mayUse: mayUseOpenStack, inherits: true}, "openstackmachines")
	add(infrastructure, cloudKind{mayUse: mayUseVSphere}, "vsphereclusters")
	add(controlPlane, cloudKind{}, "awsmanagedcontrolplanetemplates kubeadmcontrolplanes kubeadmcontrolplanetemplates")
	add(infrastructure, cloudKind{}, `
		awsclustertemplates awsfargateprofiles awsmachinepools awsmachines awsmachinetemplates awsmanagedclusters
		awsmanagedclustertemplates awsmanagedmachinepools rosaclusters rosamachinepools
		azureclustertemplates azuremachinepoolmachines azuremachinepools azuremachines azuremachinetemplates
		azuremanagedclusters azuremanagedclustertemplates azuremanagedcontrolplanetemplates azuremanagedmachinepools
		azuremanagedmachinepooltemplates openstackclustertemplates openstackmachinetemplates
		vsphereclustertemplates vspheremachines vspheremachinetemplates`)
	return kinds
}()

// IsUnknownCloudKind reports whether a resource is a Cluster API provider's, and the guard cannot tell whose
// credentials it uses.
func IsUnknownCloudKind(resource schema.GroupResource) bool {
	_, known := cloudKinds[resource]
	group := "." + resource.Group
	return !known && (strings.HasSuffix(group, "."+infrastructure) || strings.HasSuffix(group, "."+controlPlane))
}

// unknownCloudKind refuses only a tenant's new objects, so that clusters which exist go on scaling and can be changed.
func unknownCloudKind(r *request) error {
	if !IsUnknownCloudKind(r.resource) || r.view.IsCloudUnchecked(r.resource) {
		return nil
	}
	unknown := refusal.CloudKindUnknown.With(r.resource.String())
	if r.creates() && !r.view.Caller.IsSystem() {
		return unknown
	}
	r.warnings = append(r.warnings, unknown.Error())
	return nil
}
