package admission

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// fillPod adds the tenant's node selector, and the default for each limited request that a container leaves out.
func fillPod(r *request, p *patch) error {
	c, err := r.readWorkload()
	if err != nil {
		return err
	}
	pod, tenant := c.new.pod(r.resource), r.place.Tenant
	p.fill("/spec/nodeSelector", pod.NodeSelector, tenant.Spec.Nodes.Selector)
	defaults := corev1.ResourceList{}
	for name, amount := range r.view.DefaultRequests(tenant) {
		if quota.LimitsRequest(r.view.Quota(tenant), name) && !states(pod.Resources, name) {
			defaults[name] = amount
		}
	}
	fillRequests(p, "initContainers", pod.InitContainers, defaults)
	fillRequests(p, "containers", pod.Containers, defaults)
	dropZeroDevices(r, p, pod)
	return nil
}

func fillRequests(p *patch, list string, containers []corev1.Container, defaults corev1.ResourceList) {
	for i, container := range containers {
		filled := container.Resources.DeepCopy()
		for name, amount := range defaults {
			if !states(filled, name) {
				if filled.Requests == nil {
					filled.Requests = corev1.ResourceList{}
				}
				filled.Requests[name] = amount
			}
		}
		if len(filled.Requests) > len(container.Resources.Requests) {
			p.add(fmt.Sprintf("/spec/%s/%d/resources", list, i), filled)
		}
	}
}

// A limit counts, since the API server makes it the request too.
func states(resources *corev1.ResourceRequirements, name corev1.ResourceName) bool {
	if resources == nil {
		return false
	}
	_, requested := resources.Requests[name]
	_, limited := resources.Limits[name]
	return requested || limited
}

// fillTenant writes the defaults down, so that a later change to them leaves this tenant as it is.
func fillTenant(r *request, p *patch) error {
	c, err := decode[v1alpha1.Tenant](r)
	if err != nil || c.new.Name == v1alpha1.SystemTenant {
		return err
	}
	spec, tenant := c.new.Spec, &tenancy.Tenant{Spec: c.new.Spec}
	spec.Quota, spec.DefaultRequests = r.view.Quota(tenant), r.view.DefaultRequests(tenant)
	if caller := r.view.Caller; caller.Tenant != nil && !caller.IsSystem() {
		// One that has more than owners is left for /validate to refuse.
		if !equality.Semantic.DeepEqual(c.new.Spec, v1alpha1.TenantSpec{Owners: spec.Owners}) {
			return nil
		}
		spec = r.view.SelfServiceSpec(caller)
		if spec.Owners = c.new.Spec.Owners; len(spec.Owners) == 0 {
			spec.Owners = []v1alpha1.Subject{subjectOf(caller, &tenancy.Tenant{Name: c.new.Name})}
		}
	}
	if !equality.Semantic.DeepEqual(spec, c.new.Spec) {
		p.add("/spec", spec)
	}
	return nil
}
