package admission

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// workload reads the pod of any of the built-in workloads.
type workload struct {
	Spec struct {
		corev1.PodSpec
		Template    *corev1.PodTemplateSpec `json:"template"`
		JobTemplate struct {
			Spec struct {
				Template *corev1.PodTemplateSpec `json:"template"`
			} `json:"spec"`
		} `json:"jobTemplate"`
	} `json:"spec"`
}

func (w *workload) pod() *corev1.PodSpec {
	if template := cmp.Or(w.Spec.Template, w.Spec.JobTemplate.Spec.Template); template != nil {
		return &template.Spec
	}
	return &w.Spec.PodSpec
}

// judgePod refuses the first fault of a pod, or of a workload's template, that
// it did not have before. Templates are judged so that their author hears at once.
func (r *request) judgePod(faults func(*request, *corev1.PodSpec) []string) error {
	if r.deletes() || r.SubResource != "" || !r.place.IsTenants() || !slices.Contains(workloads, r.resource) {
		return nil
	}
	if r.workload == nil {
		var err error
		if r.workload, err = decode[workload](r); err != nil {
			return err
		}
	}
	found := faults(r, r.workload.new.pod())
	if r.updates() {
		found = added(faults(r, r.workload.old.pod()), found)
	}
	if len(found) == 0 {
		return nil
	}
	return refuse("tenant %q %s", r.place.Tenant.Name, slices.Min(found))
}
