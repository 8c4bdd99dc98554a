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
	defaults := corev1.ResourceList{}
	for name, amount := range r.view.DefaultRequests(tenant) {
		if quota.LimitsRequest(r.view.Quota(tenant), name) && !states(pod.Resources, name) {
			defaults[name] = amount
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
func fillContainer(p *patch, list string, i int, stated *corev1.ResourceRequirements, defaults corev1.ResourceList) {
	missing := corev1.ResourceList{}
	for name, amount := range defaults {
		if !states(stated, name) {
			missing[name] = amount
		}
	}
	if len(missing) == 0 {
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

// states reports whether there is a request or a limit. The API server copies a limit to a missing request.
func states(resources *corev1.ResourceRequirements, name corev1.ResourceName) bool {
	if resources == nil {
		return false
	}
	_, requested := resources.Requests[name]
	_, limited := resources.Limits[name]
	return requested || limited
}
