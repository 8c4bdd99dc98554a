package admission

import corev1 "k8s.io/api/core/v1"

// maxResourceNames bounds the leader's memory for a pod. The leader keeps an amount for each name.
const maxResourceNames = 64

// requirements is a corev1.ResourceRequirements without maps.
type requirements struct {
	Requests amounts                `json:"requests"`
	Limits   amounts                `json:"limits"`
	Claims   []corev1.ResourceClaim `json:"claims"`
}

// states reports whether there is a request or a limit. The API server copies a limit to a missing request.
func (r *requirements) states(name corev1.ResourceName) bool {
	if r == nil {
		return false
	}
	_, requested := r.Requests.get(name)
	_, limited := r.Limits.get(name)
	return requested || limited
}

func (r *requirements) withMaps() corev1.ResourceRequirements {
	return corev1.ResourceRequirements{Requests: r.Requests.asMap(), Limits: r.Limits.asMap()}
}

// resourceNames counts the different resources that a pod requests or limits.
func (p *podSpec) resourceNames() int {
	names := map[corev1.ResourceName]bool{}
	note := func(lists ...amounts) {
		for _, list := range lists {
			for i := range list {
				names[list[i].name] = true
			}
		}
	}
	for _, containers := range [][]container{p.InitContainers, p.Containers} {
		for i := range containers {
			note(containers[i].Resources.Requests, containers[i].Resources.Limits)
		}
	}
	if note(p.Overhead); p.Resources != nil {
		note(p.Resources.Requests, p.Resources.Limits)
	}
	return len(names)
}

// forResourceSums returns a Pod for the libraries that add up requests and limits. Only its resources are filled in, so
// a guard must not read it.
func (p *podSpec) forResourceSums() *corev1.Pod {
	if p.sums != nil {
		return p.sums
	}
	p.sums = &corev1.Pod{Spec: corev1.PodSpec{Containers: addedUp(p.Containers), Overhead: p.Overhead.asMap()}}
	for i := range p.InitContainers { // their order matters, so each stays as it is
		p.sums.Spec.InitContainers = append(p.sums.Spec.InitContainers, p.InitContainers[i].withMaps())
	}
	if p.Resources != nil {
		p.sums.Spec.Resources = new(p.Resources.withMaps())
	}
	return p.sums
}

// addedUp adds each container to the one before it, if both state the same resources. That saves their maps. The sums
// stay the same, and so does the first container that leaves a resource out.
func addedUp(containers []container) (sums []corev1.Container) {
	for i := range containers {
		own := &containers[i].Resources
		if i > 0 && own.Requests.hasNamesOf(containers[i-1].Resources.Requests) &&
			own.Limits.hasNamesOf(containers[i-1].Resources.Limits) {
			last := &sums[len(sums)-1].Resources
			own.Requests.addTo(last.Requests)
			own.Limits.addTo(last.Limits)
		} else {
			sums = append(sums, containers[i].withMaps())
		}
	}
	return sums
}

func (c *container) withMaps() corev1.Container {
	return corev1.Container{Name: c.Name, Resources: c.Resources.withMaps(), RestartPolicy: c.RestartPolicy}
}
