package admission

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tenantgate/tenantgate/internal/quickjson"
)

// workload reads what the guards judge of a pod, or of the template of any of the built-in workloads.
type workload struct {
	Metadata struct {
		objectKeys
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
	Metadata objectKeys `json:"metadata"`
	Spec     podSpec    `json:"spec"`
}

// podSpec has the fields of a corev1.PodSpec that the guards read. Decoding all the others would be most of a review's
// cost. It is a type of its own, so that a guard which reads a missing field does not compile. Add the field here, or
// use readPod if the guard seldom runs.
type podSpec struct {
	Containers          []container                   `json:"containers"`
	InitContainers      []container                   `json:"initContainers"`
	EphemeralContainers []container                   `json:"ephemeralContainers"`
	ImagePullSecrets    []corev1.LocalObjectReference `json:"imagePullSecrets"`
	Resources           *corev1.ResourceRequirements  `json:"resources"`
	Overhead            corev1.ResourceList           `json:"overhead"`

	NodeName         string              `json:"nodeName"`
	NodeSelector     map[string]string   `json:"nodeSelector"`
	Tolerations      []corev1.Toleration `json:"tolerations"`
	Affinity         corev1.Affinity     `json:"affinity"`
	PriorityClass    string              `json:"priorityClassName"`
	RuntimeClass     *string             `json:"runtimeClassName"`
	Priority         *int32              `json:"priority"`
	PreemptionPolicy string              `json:"preemptionPolicy"`

	Volumes []struct {
		Name      string                    `json:"name"`
		Image     *corev1.ImageVolumeSource `json:"image"`
		Ephemeral *struct {
			Template claimTemplate `json:"volumeClaimTemplate"`
		} `json:"ephemeral"`
	} `json:"volumes"`

	sums *corev1.Pod
}

// claimTemplate is a PersistentVolumeClaim, or a template for one.
type claimTemplate struct {
	Metadata objectKeys                       `json:"metadata"`
	Spec     corev1.PersistentVolumeClaimSpec `json:"spec"`
}

type container struct {
	Name            string                         `json:"name"`
	Image           string                         `json:"image"`
	ImagePullPolicy corev1.PullPolicy              `json:"imagePullPolicy"`
	Resources       corev1.ResourceRequirements    `json:"resources"`
	RestartPolicy   *corev1.ContainerRestartPolicy `json:"restartPolicy"`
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

// podKeys returns the labels and annotations of the pod, or of the template.
func (w *workload) podKeys(of schema.GroupResource) *objectKeys {
	switch of {
	case pods:
		return &w.Metadata.objectKeys
	case cronJobs:
		return &w.Spec.JobTemplate.Spec.Template.Metadata
	}
	return &w.Spec.Template.Metadata
}

// claims returns the PersistentVolumeClaims that controllers will create for the workload.
func (w *workload) claims(of schema.GroupResource) []claimTemplate {
	templates := slices.Clip(w.Spec.ClaimTemplates)
	for _, volume := range w.pod(of).Volumes {
		if volume.Ephemeral != nil {
			templates = append(templates, volume.Ephemeral.Template)
		}
	}
	return templates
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
		pruned := *r.AdmissionRequest
		pruned.Object.Raw, pruned.OldObject.Raw = onlyWorkload(r.Object.Raw), onlyWorkload(r.OldObject.Raw)
		r.workload, err = decode[workload](&request{AdmissionRequest: &pruned})
	}
	return r.workload, err
}

var workloadFields = quickjson.FieldsOf[workload]()

// onlyWorkload cuts out what a workload does not read, which the strict decoder would be slow to skip.
func onlyWorkload(object []byte) []byte {
	if pruned, ok := workloadFields.Prune(make([]byte, 0, min(len(object), 1024)), object); ok {
		return pruned
	}
	return object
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

// fillPod returns a mutation that edits a new pod in a tenant's namespace.
func fillPod(fill func(*request, *patch, *podSpec)) mutation {
	return mutation{pods, creations, func(r *request, p *patch) error {
		if !r.place.IsTenantNamespace() {
			return nil
		}
		c, err := r.readWorkload()
		if err == nil {
			fill(r, p, c.new.pod(pods))
		}
		return err
	}}
}
