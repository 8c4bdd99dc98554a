package admission

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// neighbours refuses three ways to harm other tenants. A priority class can evict their pods. Pod affinity can keep
// their pods off nodes. An external IP can capture their traffic.
func neighbours(r *request) error {
	if r.resource == services {
		return externalIPs(r)
	}
	return r.judgePod(func(r *request, pod *podSpec) faults {
		return append(priorityFaults(r, pod.PriorityClass), affinityFaults(r, pod)...)
	})
}

func externalIPs(r *request) error {
	if !r.place.IsTenantNamespace() {
		return nil
	}
	c, err := decode[corev1.Service](r)
	if err != nil {
		return err
	}
	for _, written := range added(c.old.Spec.ExternalIPs, c.new.Spec.ExternalIPs) {
		address, _ := netip.ParseAddr(written) // no network contains an invalid address
		if !slices.ContainsFunc(r.place.Tenant.Spec.Allow.ExternalIPs, func(allowed string) bool {
			network, err := v1alpha1.ParseNetwork(allowed)
			return err == nil && network.Contains(address)
		}) {
			return refusal.ExternalIPForbidden.With(r.place.Tenant.Name, written)
		}
	}
	return nil
}

func priorityFaults(r *request, class string) faults {
	if class == "" || r.view.IsDefaultPriority(class) ||
		slices.Contains(r.place.Tenant.Spec.Allow.PriorityClasses, class) {
		return nil
	}
	return faults{*refusal.PriorityClassForbidden.With(r.place.Tenant.Name, class)}
}
