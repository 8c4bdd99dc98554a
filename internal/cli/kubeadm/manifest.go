package kubeadm

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/install"
)

const (
	tokenWebhookFlag        = "authentication-token-webhook-config-file"
	authorizationModeFlag   = "authorization-mode"
	authorizationConfigFlag = "authorization-config"
	admissionConfigFlag     = "admission-control-config-file"

	endpointAnnotation = "kubeadm.kubernetes.io/kube-apiserver.advertise-address.endpoint"
	// filesAnnotation has a digest of the API server's files, so that the kubelet restarts it when they change.
	filesAnnotation = v1alpha1.Group + "/files"
)

func splitFlag(flag string) (name, value string) {
	name, value, _ = strings.Cut(strings.TrimPrefix(flag, "--"), "=")
	return name, value
}

// isManaged reports whether an installation sets or removes this flag.
func isManaged(flag string) bool {
	name, _ := splitFlag(flag)
	return name == authorizationModeFlag || slices.ContainsFunc(install.APIServer{}.Flags(), func(own string) bool {
		ownName, _ := splitFlag(own)
		return name == ownName
	})
}

// manifest is the static pod of the API server.
type manifest struct {
	pod     corev1.Pod
	content []byte
}

// readManifest is strict, because a field that it does not know would be lost when the manifest is written again.
func readManifest(path string) (_ *manifest, err error) {
	m := &manifest{}
	if m.content, err = os.ReadFile(path); err != nil { //nolint:gosec // the operator's own file
		return nil, err
	}
	if err := yaml.UnmarshalStrict(m.content, &m.pod); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(m.pod.Spec.Containers) == 0 || len(m.pod.Spec.Containers[0].Args) > 0 || m.endpoint() == "" {
		return nil, fmt.Errorf("%s is not as kubeadm writes it: it needs the annotation %s, and all flags in command",
			path, endpointAnnotation)
	}
	for _, flag := range m.managedFlags() {
		if !strings.Contains(flag, "=") {
			return nil, fmt.Errorf("%s: write %s and its value as one item, joined by =", path, flag)
		}
	}
	return m, nil
}

func (m *manifest) endpoint() string { return m.pod.Annotations[endpointAnnotation] }

func (m *manifest) managedFlags() []string {
	return slices.DeleteFunc(slices.Clone(m.pod.Spec.Containers[0].Command), func(flag string) bool {
		return !isManaged(flag)
	})
}

// flag returns the value of a managed flag, or "". As in the API server, the last one counts.
func (m *manifest) flag(wanted string) (last string) {
	for _, flag := range m.managedFlags() {
		if name, value := splitFlag(flag); name == wanted {
			last = value
		}
	}
	return last
}

// readFile reads a file by the path at which the API server's container sees it.
func (m *manifest) readFile(path string) ([]byte, error) {
	var longest, onHost string
	for _, mount := range m.pod.Spec.Containers[0].VolumeMounts {
		rest, err := filepath.Rel(mount.MountPath, path)
		if err != nil || !filepath.IsLocal(rest) || len(mount.MountPath) < len(longest) {
			continue
		}
		for _, volume := range m.pod.Spec.Volumes {
			if volume.Name == mount.Name && volume.HostPath != nil {
				longest, onHost = mount.MountPath, filepath.Join(volume.HostPath.Path, mount.SubPath, rest)
			}
		}
	}
	if onHost == "" {
		return nil, fmt.Errorf("the API server reads %s, which is in none of its hostPath volumes", path)
	}
	return os.ReadFile(onHost) //nolint:gosec // the operator's own file
}

// wiring is the part of the API server's configuration that an installation changes.
type wiring struct {
	flags []string
	// dir has the files that the flags name, and digest is that of their content. Both are empty without tenantgate.
	dir, digest string
}

// with returns the manifest with other wiring. It keeps all else, such as the image of a later "kubeadm upgrade".
func (m *manifest) with(w wiring) ([]byte, error) {
	pod := m.pod.DeepCopy()
	container := &pod.Spec.Containers[0]
	container.Command = append(slices.DeleteFunc(container.Command, isManaged), w.flags...)
	container.VolumeMounts = slices.DeleteFunc(container.VolumeMounts, func(mount corev1.VolumeMount) bool {
		return mount.Name == install.Name
	})
	pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, isOwnVolume)
	delete(pod.Annotations, filesAnnotation)
	if w.dir != "" {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, filesAnnotation, w.digest)
		container.VolumeMounts = append(container.VolumeMounts,
			corev1.VolumeMount{Name: install.Name, MountPath: w.dir, ReadOnly: true})
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: install.Name, VolumeSource: corev1.VolumeSource{
			HostPath: &corev1.HostPathVolumeSource{Path: w.dir, Type: new(corev1.HostPathDirectory)},
		}})
	}
	return yaml.Marshal(pod)
}

func isOwnVolume(volume corev1.Volume) bool { return volume.Name == install.Name }
