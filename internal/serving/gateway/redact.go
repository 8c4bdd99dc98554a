package gateway

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// object is a Namespace, a Node or a PersistentVolume, or the metadata of any object.
type object struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   json.RawMessage `json:"spec,omitempty"`
	Status json.RawMessage `json:"status,omitempty"`
}

// dropAnnotations also drops managedFields, which repeat their keys.
func (o *object) dropAnnotations() { o.Annotations, o.ManagedFields = nil, nil }

// redactNode removes what tells of the other tenants on a node.
func redactNode(node *object) error {
	node.dropAnnotations()
	return edit(&node.Status, func(status *corev1.NodeStatus) {
		status.Images, status.VolumesInUse, status.VolumesAttached = nil, nil, nil
	})
}

// redactVolume keeps only the sources that are known to hold no credential, and no reference to one.
func redactVolume(volume *object) error {
	volume.dropAnnotations()
	return edit(&volume.Spec, func(spec *corev1.PersistentVolumeSpec) {
		source := corev1.PersistentVolumeSource{HostPath: spec.HostPath, Local: spec.Local, NFS: spec.NFS}
		if csi := spec.CSI; csi != nil {
			source.CSI = &corev1.CSIPersistentVolumeSource{
				Driver: csi.Driver, VolumeHandle: csi.VolumeHandle, ReadOnly: csi.ReadOnly, FSType: csi.FSType,
			}
		}
		spec.PersistentVolumeSource, spec.MountOptions = source, nil
	})
}

// edit changes a part of an object, if the object has it. Fields that this release does not know are dropped.
func edit[T any](part *json.RawMessage, change func(*T)) (err error) {
	if len(*part) == 0 {
		return nil
	}
	var decoded T
	if err := json.Unmarshal(*part, &decoded); err != nil {
		return err
	}
	change(&decoded)
	*part, err = json.Marshal(&decoded)
	return err
}
