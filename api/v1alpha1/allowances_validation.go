package v1alpha1

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/distribution/reference"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (a *Allowances) validate(path *field.Path) field.ErrorList {
	isClass := afterExpansion(isClassPattern)
	errs := slices.Concat(
		validateEach(path.Child("registries"), a.Registries, afterExpansion(isRegistry)),
		validateEach(path.Child("hosts"), a.Hosts, afterExpansion(isHostPattern)),
		validateEach(path.Child("serviceTypes"), a.ServiceTypes, isServiceType),
		validateEach(path.Child("storageClasses"), a.StorageClasses, isClass),
		validateEach(path.Child("volumeAttributesClasses"), a.VolumeAttributesClasses, isClass),
		validateEach(path.Child("ingressClasses"), a.IngressClasses, isClass),
		validateEach(path.Child("gatewayClasses"), a.GatewayClasses, isClass),
		validateEach(path.Child("loadBalancerClasses"), a.LoadBalancerClasses, afterExpansion(isLoadBalancerClass)),
		validateEach(path.Child("runtimeClasses"), a.RuntimeClasses, isClass),
		validateEach(path.Child("deviceClasses"), a.DeviceClasses, isClass),
		validateEach(path.Child("loadBalancerIPs"), a.LoadBalancerIPs, isNetwork),
		validateEach(path.Child("status"), a.Status, hasWritableStatus),
		validateEach(path.Child("customResources"), a.CustomResources, isCRDName),
		validateEach(path.Child("showSharesFrom"), a.ShowSharesFrom, validation.IsDNS1123Label),
	)
	if count := a.CustomResourceDefinitions; count != nil && *count < 0 {
		errs = append(errs, field.Invalid(path.Child("customResourceDefinitions"), *count, "cannot be negative"))
	}
	for i := range a.VolumeSources {
		errs = append(errs, a.VolumeSources[i].validate(path.Child("volumeSources").Index(i))...)
	}
	// priorityClasses and externalIPs were released with fewer checks, and a stored Tenant must stay valid.
	for i, network := range a.ExternalIPs {
		errs = append(errs, invalid(path.Child("externalIPs").Index(i), network, isNetwork(network))...)
	}
	return errs
}

func isClassPattern(pattern string) []string {
	if pattern != "" && len(validation.IsDNS1123Subdomain(strings.ReplaceAll(pattern, "*", "x"))) > 0 {
		return []string{`must be the name of a class, in which "*" matches any run of characters`}
	}
	return nil
}

func isLoadBalancerClass(pattern string) []string {
	if pattern != "" && len(validation.IsQualifiedName(strings.ReplaceAll(pattern, "*", "x"))) > 0 {
		return []string{`must be a class such as example.com/internal, in which "*" matches any run of characters`}
	}
	return nil
}

func isHostPattern(pattern string) []string {
	if strings.Contains(pattern, "**") ||
		len(validation.IsDNS1123Subdomain(strings.ReplaceAll(pattern, "*", "x"))) > 0 {
		return []string{`must be a host in lower case, in which "*" matches within one label, such as *.example.com`}
	}
	return nil
}

func isRegistry(entry string) []string {
	// Two more segments keep "library" from being added.
	image := entry + "/x/x"
	if named, err := reference.ParseNormalizedNamed(image); err != nil || named.String() != image ||
		entry != strings.ToLower(entry) {
		return []string{`must be a registry's host in lower case, optionally with a path, such as docker.io/library; ` +
			`it cannot have a scheme, a tag, a "*" or a final "/"`}
	}
	return nil
}

func isServiceType(name string) []string {
	if !slices.Contains([]string{"ClusterIP", "NodePort", "LoadBalancer", "ExternalName"}, name) {
		return []string{"must be ClusterIP, NodePort, LoadBalancer or ExternalName"}
	}
	return nil
}

func isNetwork(text string) []string {
	if _, err := ParseNetwork(text); err != nil {
		return []string{"must be an IP address or a CIDR range"}
	}
	return nil
}

// ParseNetwork reads an entry of allow.externalIPs or allow.loadBalancerIPs.
func ParseNetwork(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.Prefix(address.BitLen())
	}
	return netip.ParsePrefix(text)
}

// writableStatuses leaves out the resources whose status decides quota, devices or a pod's address.
var writableStatuses = []string{
	"cronjobs.batch", "deployments.apps", "horizontalpodautoscalers.autoscaling", "ingresses.networking.k8s.io",
	"jobs.batch", "poddisruptionbudgets.policy", "replicasets.apps", "replicationcontrollers", "services",
	"statefulsets.apps",
}

func hasWritableStatus(resource string) []string {
	if !slices.Contains(writableStatuses, resource) {
		return []string{"must be one of " + strings.Join(writableStatuses, ", ")}
	}
	return nil
}

func isCRDName(name string) []string {
	if !strings.Contains(schema.ParseGroupResource(name).Group, ".") || len(validation.IsDNS1123Subdomain(name)) > 0 {
		return []string{"must be the name of a CRD, such as clusters.postgresql.cnpg.io"}
	}
	return nil
}
