package admission

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// workload reads what the guards judge of a pod, or of the template of any of the built-in workloads.
type workload struct {
	Metadata struct {
		Name string    `json:"name"`
		UID  types.UID `json:"uid"`
	} `json:"metadata"`
	Spec struct {
		podSpec
		Template    podTemplate `json:"template"`
		JobTemplate struct {
			Spec struct {
				Template podTemplate `json:"template"`
			} `json:"spec"`
		} `json:"jobTemplate"`
		ClaimTemplates []claimTemplate `json:"volumeClaimTemplates"`
	} `json:"spec"`

	spec *corev1.PodSpec
}

type podTemplate struct {
	Spec podSpec `json:"spec"`
}

// podSpec leaves out most of a pod, which would be most of a review's cost. A guard that needs another field adds it
// here.
type podSpec struct {
	Containers     []container                  `json:"containers"`
	InitContainers []container                  `json:"initContainers"`
	Resources      *corev1.ResourceRequirements `json:"resources"`
	Overhead       corev1.ResourceList          `json:"overhead"`

	NodeName      string              `json:"nodeName"`
	NodeSelector  map[string]string   `json:"nodeSelector"`
	Tolerations   []corev1.Toleration `json:"tolerations"`
	Affinity      corev1.Affinity     `json:"affinity"`
	PriorityClass string              `json:"priorityClassName"`
	RuntimeClass  *string             `json:"runtimeClassName"`

	Volumes []struct {
		Ephemeral *struct {
			Template claimTemplate `json:"volumeClaimTemplate"`
		} `json:"ephemeral"`
	} `json:"volumes"`
}

type claimTemplate struct {
	Spec corev1.PersistentVolumeClaimSpec `json:"spec"`
}

type container struct {
	Name          string                         `json:"name"`
	Resources     corev1.ResourceRequirements    `json:"resources"`
	RestartPolicy *corev1.ContainerRestartPolicy `json:"restartPolicy"`
}

func containersOf(read []container) []corev1.Container {
	containers := make([]corev1.Container, len(read))
	for i, c := range read {
		containers[i].Name, containers[i].Resources, containers[i].RestartPolicy = c.Name, c.Resources, c.RestartPolicy
	}
	return containers
}

// written returns where the resource has its pod, whatever else the object may have.
func (w *workload) written(of schema.GroupResource) *podSpec {
	switch of {
	case pods:
		return &w.Spec.podSpec
	case cronJobs:
		return &w.Spec.JobTemplate.Spec.Template.Spec
	}
	return &w.Spec.Template.Spec
}

// claims returns those that controllers will create for the workload.
func (w *workload) claims(of schema.GroupResource) (specs []corev1.PersistentVolumeClaimSpec) {
	for _, template := range w.Spec.ClaimTemplates {
		specs = append(specs, template.Spec)
	}
	for _, volume := range w.written(of).Volumes {
		if volume.Ephemeral != nil {
			specs = append(specs, volume.Ephemeral.Template.Spec)
		}
	}
	return specs
}

func (w *workload) pod(of schema.GroupResource) *corev1.PodSpec {
	if w.spec != nil {
		return w.spec
	}
	p := w.written(of)
	w.spec = &corev1.PodSpec{
		Containers: containersOf(p.Containers), InitContainers: containersOf(p.InitContainers), Resources: p.Resources,
		Overhead: p.Overhead,
		NodeName: p.NodeName, NodeSelector: p.NodeSelector, Tolerations: p.Tolerations, Affinity: &p.Affinity,
		PriorityClassName: p.PriorityClass, RuntimeClassName: p.RuntimeClass,
	}
	return w.spec
}

// readWorkload decodes once for all guards.
func (r *request) readWorkload() (_ *change[workload], err error) {
	if r.workload == nil {
		r.workload, err = decode[workload](r)
	}
	return r.workload, err
}

// judgePod refuses the first fault of a pod, or of a workload's template, that
// it did not have before. Templates are judged so that their author hears at once.
func (r *request) judgePod(faults func(*request, *corev1.PodSpec) []string) error {
	if r.deletes() || r.SubResource != "" || !r.place.IsTenantNamespace() || !slices.Contains(workloads, r.resource) {
		return nil
	}
	c, err := r.readWorkload()
	if err != nil {
		return err
	}
	found := faults(r, c.new.pod(r.resource))
	if r.updates() {
		found = added(faults(r, c.old.pod(r.resource)), found)
	}
	if len(found) == 0 {
		return nil
	}
	return refuse("tenant %q %s", r.place.Tenant.Name, slices.Min(found))
}
