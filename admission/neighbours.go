package admission

import (
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// neighbours refuses what takes from other tenants: a priority that evicts their pods,
// an affinity that keeps them off nodes, and an external IP that captures their traffic.
func neighbours(r *request) error {
	if r.resource != services || r.deletes() || !r.place.IsTenantNamespace() {
		return r.judgePod(func(r *request, pod *corev1.PodSpec) []string {
			return append(priorityFaults(r, pod.PriorityClassName), affinityFaults(r, pod)...)
		})
	}
	c, err := decode[corev1.Service](r)
	if err != nil {
		return err
	}
	for _, written := range added(c.old.Spec.ExternalIPs, c.new.Spec.ExternalIPs) {
		address, _ := netip.ParseAddr(written) // no network contains a bad one
		if !slices.ContainsFunc(r.place.Tenant.Spec.Allow.ExternalIPs, func(allowed string) bool {
			network, err := v1alpha1.ParseNetwork(allowed)
			return err == nil && network.Contains(address)
		}) {
			return refuse("tenant %q cannot use the external IP %q: use a LoadBalancer, "+
				"or ask the cluster's operator to change spec.allow.externalIPs", r.place.Tenant.Name, written)
		}
	}
	return nil
}

func priorityFaults(r *request, class string) []string {
	if class == "" || r.view.IsDefaultPriority(class) ||
		slices.Contains(r.place.Tenant.Spec.Allow.PriorityClasses, class) {
		return nil
	}
	return []string{fmt.Sprintf("cannot use the priority class %q: leave it out, "+
		"or ask the cluster's operator to change spec.allow.priorityClasses", class)}
}
