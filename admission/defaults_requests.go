package admission

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tenantgate/tenantgate/admission/quota"
)

// fillRequests adds the tenant's default for each request that its quota limits and a new pod's container leaves out.
func fillRequests(r *request, p *patch, pod *podSpec) {
	tenant := r.place.Tenant
	var defaults []amount
	for name, quantity := range r.view.DefaultRequests(tenant) {
		if quota.LimitsRequest(r.view.Quota(tenant), name) && !pod.Resources.states(name) {
			defaults = append(defaults, amount{name, quantity})
		}
	}
	for i := range pod.InitContainers {
		fillContainer(p, "initContainers", i, &pod.InitContainers[i].Resources, defaults)
	}
	for i := range pod.Containers {
		fillContainer(p, "containers", i, &pod.Containers[i].Resources, defaults)
	}
}

// fillContainer adds as little as it can, so that it does not restore what dropZeroDevices has removed.
func fillContainer(p *patch, list string, i int, stated *requirements, defaults []amount) {
	var missing corev1.ResourceList
	for _, byDefault := range defaults {
		if stated.states(byDefault.name) {
			continue
		} else if missing == nil {
			missing = corev1.ResourceList{}
		}
		missing[byDefault.name] = byDefault.quantity
	}
	if missing == nil {
		return
	}
	switch path := fmt.Sprintf("/spec/%s/%d/resources", list, i); {
	case stated.Requests != nil:
		for _, name := range slices.Sorted(maps.Keys(missing)) {
			p.add(path+"/requests/"+escapePointer.Replace(string(name)), missing[name])
		}
	case stated.Limits != nil || stated.Claims != nil:
		p.add(path+"/requests", missing)
	default:
		p.add(path, corev1.ResourceRequirements{Requests: missing})
	}
}
