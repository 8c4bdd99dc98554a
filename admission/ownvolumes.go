package admission

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// ownVolumes keeps a tenant's volume from reaching a node's disk, or another tenant's data, Secrets or claims.
func ownVolumes(r *request) error {
	owner, err := r.ownerToJudge()
	if owner == nil {
		return err
	}
	c, err := decode[corev1.PersistentVolume](r)
	if err != nil {
		return err
	}
	// Kubernetes reads mount options, a group id and the provisioner from annotations too.
	for _, key := range changedKeys(c.old.Annotations, c.new.Annotations) {
		domain, _, _ := strings.Cut(key, "/")
		if isOurKey(key) || strings.HasSuffix(domain, "kubernetes.io") && key != corev1.LastAppliedConfigAnnotation {
			return refusal.AnnotationProtected.With(key)
		}
	}
	spec := &c.new.Spec
	// A missing namespace could go to another tenant. For a claim, the guard "volumes" deals with that.
	isOutside := func(namespace string) bool { return r.view.PlaceOf(namespace).Space() != owner.Name }
	switch {
	case r.updates() && equality.Semantic.DeepEqual(&c.old.Spec, spec):
		return nil
	case !slices.ContainsFunc(owner.Spec.Allow.VolumeSources, func(allowed v1alpha1.VolumeSource) bool {
		return isSource(owner, &allowed, spec.PersistentVolumeSource)
	}):
		return refusal.VolumeSourceNotAllowed.With(owner.Name, describeSources(owner))
	// A mount option can name another server.
	case len(spec.MountOptions) > 0:
		return refusal.VolumeMountOptions.With()
	// With any other policy, a system controller would erase the storage.
	case spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain:
		return refusal.VolumeNotRetained.With()
	// The binder gives a volume without a claimRef to any tenant's claim.
	case spec.ClaimRef == nil || spec.ClaimRef.Name == "" || !r.isNamespaceOf(owner, spec.ClaimRef.Namespace):
		return refusal.VolumeNeedsClaimRef.With(owner.Name)
	case slices.ContainsFunc(secretNamespaces(spec.CSI), isOutside):
		return refusal.VolumeSecretOutside.With(owner.Name)
	}
	return nil
}

// isSource relies on the API server, which refuses a volume with more than one source.
func isSource(owner *tenancy.Tenant, allowed *v1alpha1.VolumeSource, source corev1.PersistentVolumeSource) bool {
	prefix := owner.Expand(allowed.Prefix, "")
	if nfs := source.NFS; nfs != nil {
		return allowed.NFSServer != "" && nfs.Server == allowed.NFSServer && !strings.Contains(nfs.Path, "..") &&
			strings.HasPrefix(path.Clean(nfs.Path)+"/", strings.TrimSuffix(prefix, "/")+"/")
	}
	csi := source.CSI
	if csi == nil || allowed.CSIDriver == "" || csi.Driver != allowed.CSIDriver {
		return false
	}
	for key := range csi.VolumeAttributes {
		if !slices.Contains(allowed.Attributes, key) {
			return false
		}
	}
	// Many drivers use the handle as a path.
	return strings.HasPrefix(csi.VolumeHandle, prefix) && !strings.Contains(csi.VolumeHandle, "..")
}

func describeSources(owner *tenancy.Tenant) string {
	var described []string
	for _, source := range owner.Spec.Allow.VolumeSources {
		prefix := owner.Expand(source.Prefix, "")
		switch {
		case source.NFSServer != "":
			described = append(described, "NFS server "+source.NFSServer+" in "+prefix)
		case len(source.Attributes) == 0:
			described = append(described, "CSI driver "+source.CSIDriver+" with handles "+prefix+"* and no attributes")
		default:
			described = append(described, "CSI driver "+source.CSIDriver+" with handles "+prefix+
				"* and the attributes "+strings.Join(source.Attributes, ", "))
		}
	}
	return strings.Join(described, "; ")
}

func secretNamespaces(csi *corev1.CSIPersistentVolumeSource) (namespaces []string) {
	if csi == nil {
		return nil
	}
	for _, secret := range []*corev1.SecretReference{
		csi.ControllerPublishSecretRef, csi.ControllerExpandSecretRef,
		csi.NodeStageSecretRef, csi.NodePublishSecretRef, csi.NodeExpandSecretRef,
	} {
		if secret != nil {
			namespaces = append(namespaces, secret.Namespace)
		}
	}
	return namespaces
}
