package admission

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// serviceLimits limits a Service's type, its load balancer, and where an ExternalName points.
func serviceLimits(r *request) error { return judge(r, serviceFaults) }

func serviceFaults(r *request, service *corev1.Service) (found faults) {
	tenant, kind := r.place.Tenant, cmp.Or(service.Spec.Type, corev1.ServiceTypeClusterIP)
	allow := &tenant.Spec.Allow
	if allow.ServiceTypes != nil && !slices.Contains(allow.ServiceTypes, string(kind)) {
		return faults{*refusal.ServiceTypeForbidden.With(tenant.Name, string(kind), r.describe(allow.ServiceTypes))}
	}
	if name := service.Spec.ExternalName; kind == corev1.ServiceTypeExternalName && r.pointsOutsideTenant(name) {
		found.add(refusal.ExternalNameOutsideTenant.With(name, tenant.Name))
	}
	if kind == corev1.ServiceTypeLoadBalancer {
		found = append(found, r.classFaults(
			classList{kind: "load balancer class", field: "loadBalancerClasses", allowed: allow.LoadBalancerClasses},
			ptr.Deref(service.Spec.LoadBalancerClass, ""))...)
	}
	// A Tenant from before classes existed could ask for any address, and still can.
	if tenant.Spec.Class == "" && allow.LoadBalancerIPs == nil {
		return found
	}
	for _, address := range askedAddresses(service) {
		if !isInNetworks(allow.LoadBalancerIPs, address) {
			found.add(refusal.LoadBalancerIPForbidden.With(tenant.Name, address))
		}
	}
	return found
}

// addressAnnotations replace the deprecated field loadBalancerIP in MetalLB, Cilium, kube-vip, Calico and Azure.
var addressAnnotations = []string{
	"metallb.io/loadBalancerIPs",
	"metallb.universe.tf/loadBalancerIPs",
	"lbipam.cilium.io/ips",
	"io.cilium/lb-ipam-ips",
	"kube-vip.io/loadbalancerIPs",
	"projectcalico.org/loadBalancerIPs",
	"service.beta.kubernetes.io/azure-load-balancer-ipv4",
	"service.beta.kubernetes.io/azure-load-balancer-ipv6",
}

func askedAddresses(service *corev1.Service) []string {
	written := []string{service.Spec.LoadBalancerIP}
	for _, key := range addressAnnotations {
		written = append(written, service.Annotations[key])
	}
	// Calico takes a JSON list, and the others separate addresses with commas.
	return strings.FieldsFunc(strings.Join(written, ","), func(r rune) bool { return strings.ContainsRune(`, []"`, r) })
}

func isInNetworks(networks []string, written string) bool {
	address, _ := netip.ParseAddr(written) // no network contains an invalid address
	return slices.ContainsFunc(networks, func(allowed string) bool {
		network, err := v1alpha1.ParseNetwork(allowed)
		return err == nil && network.Contains(address)
	})
}
