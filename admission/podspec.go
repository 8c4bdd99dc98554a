package admission

import (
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
}

type podTemplate struct {
	Spec podSpec `json:"spec"`
}

// podSpec has the fields of a corev1.PodSpec that the guards read. Decoding all the others would be most of a review's
// cost. It is a type of its own, so that a guard which reads a missing field does not compile. Add the field here, or
// use readPod if the guard seldom runs.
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

	sums *corev1.Pod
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

// pod returns the pod's spec, or the template's. The resource decides which, so a stray field cannot mislead a guard.
func (w *workload) pod(of schema.GroupResource) *podSpec {
	switch of {
	case pods:
		return &w.Spec.podSpec
	case cronJobs:
		return &w.Spec.JobTemplate.Spec.Template.Spec
	}
	return &w.Spec.Template.Spec
}

// claims returns the PersistentVolumeClaims that controllers will create for the workload.
func (w *workload) claims(of schema.GroupResource) (specs []corev1.PersistentVolumeClaimSpec) {
	for _, template := range w.Spec.ClaimTemplates {
		specs = append(specs, template.Spec)
	}
	for _, volume := range w.pod(of).Volumes {
		if volume.Ephemeral != nil {
			specs = append(specs, volume.Ephemeral.Template.Spec)
		}
	}
	return specs
}

// forResourceSums returns a Pod for the libraries that add up requests and limits. Only its resources are filled in, so
// a guard must not read it.
func (p *podSpec) forResourceSums() *corev1.Pod {
	if p.sums == nil {
		p.sums = &corev1.Pod{Spec: corev1.PodSpec{
			Containers: containersOf(p.Containers), InitContainers: containersOf(p.InitContainers),
			Resources: p.Resources, Overhead: p.Overhead,
		}}
	}
	return p.sums
}

// readWorkload decodes the old and the new object once for all guards.
func (r *request) readWorkload() (_ *change[workload], err error) {
	if r.workload == nil {
		r.workload, err = decode[workload](r)
	}
	return r.workload, err
}

// readPod decodes every field of the new object, which must be a Pod. It does so once for all guards.
func (r *request) readPod() (*corev1.Pod, error) {
	if r.pod == nil {
		var pod corev1.Pod
		if err := decodeSide(r.Object, &pod); err != nil {
			return nil, err
		}
		r.pod = &pod
	}
	return r.pod, nil
}

// judgePod refuses a pod or a workload's template for a fault that it did not have before.
// Templates are judged so that their author sees the refusal, and not only the controller that creates the pods.
func (r *request) judgePod(findFaults func(*request, *podSpec) faults) error {
	if r.SubResource != "" || !r.place.IsTenantNamespace() {
		return nil
	}
	c, err := r.readWorkload()
	if err != nil {
		return err
	}
	found := findFaults(r, c.new.pod(r.resource))
	if r.updates() {
		found = added(findFaults(r, c.old.pod(r.resource)), found)
	}
	return found.first()
}
