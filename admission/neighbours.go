package admission

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/tenantgate/tenantgate/api/refusal"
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
		if !isInNetworks(r.place.Tenant.Spec.Allow.ExternalIPs, written) {
			return refusal.ExternalIPForbidden.With(r.place.Tenant.Name, written)
		}
	}
	return nil
}

func priorityFaults(r *request, class string) faults {
	if class == "" || r.view.IsDefaultPriority(class) || class == r.expand(r.place.Tenant.Defaults().PriorityClass) ||
		r.anyMatches(r.place.Tenant.Spec.Allow.PriorityClasses, class, matchesName) {
		return nil
	}
	return faults{*refusal.PriorityClassForbidden.With(r.place.Tenant.Name, class)}
}
