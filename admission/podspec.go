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
		Template    *podTemplate `json:"template"`
		JobTemplate struct {
			Spec struct {
				Template *podTemplate `json:"template"`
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
	Resources           *requirements                 `json:"resources"`
	Overhead            amounts                       `json:"overhead"`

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
	Resources       requirements                   `json:"resources"`
	RestartPolicy   *corev1.ContainerRestartPolicy `json:"restartPolicy"`
}

// pod returns the pod's spec, or the template's. The resource decides which, so a stray field cannot mislead a guard.
func (w *workload) pod(of schema.GroupResource) *podSpec {
	if of == pods {
		return &w.Spec.podSpec
	}
	return &w.template(of).Spec
}

// podKeys returns the labels and annotations of the pod, or of the template.
func (w *workload) podKeys(of schema.GroupResource) *objectKeys {
	if of == pods {
		return &w.Metadata.objectKeys
	}
	return &w.template(of).Metadata
}

func (w *workload) template(of schema.GroupResource) *podTemplate {
	template := w.Spec.Template
	if of == cronJobs {
		template = w.Spec.JobTemplate.Spec.Template
	}
	if template == nil {
		return &podTemplate{}
	}
	return template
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

// quickWorkload is tried before the strict decoder, which is slow to skip the fields that a workload lacks.
var quickWorkload = quickjson.NewDecoder[workload](quickjson.RuleFor(readQuantity), quickjson.RuleFor(readAmounts))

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
