package admission

import (
	"bytes"
	"strings"

	"github.com/tenantgate/tenantgate/api/refusal"
)

// podClasses limits a pod's runtime class, and the device classes that it asks for as extended resources.
func podClasses(r *request) error {
	return r.judgePod(func(r *request, pod *podSpec) faults {
		return append(runtimeFaults(r, pod), extendedResourceFaults(r, pod)...)
	})
}

func runtimeFaults(r *request, pod *podSpec) faults {
	tenant := r.place.Tenant
	list := classList{
		"runtime class",
		"runtimeClasses",
		tenant.Spec.Allow.RuntimeClasses,
		tenant.Defaults().RuntimeClass,
	}
	switch {
	case pod.RuntimeClass != nil && *pod.RuntimeClass != "":
		return r.classFaults(list, *pod.RuntimeClass)
	// The default may be a sandbox, so a pod must not run without it. A template's pods get it when they are created.
	case list.byDefault != "" && r.resource == pods:
		return faults{*refusal.RuntimeClassMissing.With(tenant.Name, r.expand(list.byDefault))}
	}
	return nil
}

// The scheduler writes the ResourceClaim for an extended resource, and its writes are not sent to admission.
func extendedResourceFaults(r *request, pod *podSpec) (found faults) {
	if r.place.Tenant.Spec.Allow.DeviceClasses == nil {
		return nil
	}
	judge := func(list amounts) {
		for _, amount := range list {
			if !strings.Contains(string(amount.name), "/") {
				continue
			}
			for _, class := range r.view.DeviceClassesServing(amount.name) {
				found = append(found, r.deviceClassFaults(class)...)
			}
		}
	}
	for _, containers := range [][]container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			judge(containers[i].Resources.Requests)
			judge(containers[i].Resources.Limits)
		}
	}
	return found
}

// fillPodClasses gives a new pod its tenant's runtime class and priority class. The API server then runs its own
// plugins again, which add what follows from those classes.
func fillPodClasses(r *request, p *patch, pod *podSpec) {
	defaults := r.place.Tenant.Defaults()
	if defaults.RuntimeClass != "" && (pod.RuntimeClass == nil || *pod.RuntimeClass == "") {
		p.add("/spec/runtimeClassName", r.expand(defaults.RuntimeClass))
	}
	want := r.expand(defaults.PriorityClass)
	isLeftOut := pod.PriorityClass == "" ||
		r.view.IsDefaultPriority(pod.PriorityClass) && !r.states("priorityClassName")
	if want == "" || want == pod.PriorityClass || !isLeftOut {
		return
	}
	p.add("/spec/priorityClassName", want)
	// The API server has derived these from the class that the pod had, and refuses a pod in which they differ.
	if pod.Priority != nil {
		p.remove("/spec/priority")
	}
	if pod.PreemptionPolicy != "" {
		p.remove("/spec/preemptionPolicy")
	}
}

// states reports whether the author of a new object wrote a field. The API server fills in the cluster's default
// classes before it calls a webhook, but after it has recorded the author's fields in managedFields.
func (r *request) states(field string) bool {
	return bytes.Contains(r.Object.Raw, []byte(`"f:`+field+`"`))
}
