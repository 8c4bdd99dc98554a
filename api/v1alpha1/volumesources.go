package v1alpha1

import (
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// VolumeSource is storage that a tenant's own PersistentVolumes may point to. It has csiDriver or nfsServer.
type VolumeSource struct {
	// CSIDriver is the name of a CSI driver.
	// +optional
	CSIDriver string `json:"csiDriver,omitempty"`

	// NFSServer is the host name or the address of an NFS server.
	// +optional
	NFSServer string `json:"nfsServer,omitempty"`

	// Prefix is the directory that an NFS path must be in, or the text that a CSI volume handle must start with. It can
	// use $(tenant). Without that, tenants of one class can mount each other's data.
	Prefix string `json:"prefix"`

	// Attributes lists the keys of volumeAttributes that a CSI volume may have. List none that chooses a server or a
	// path.
	// +optional
	Attributes []string `json:"attributes,omitzero"`
}

func (s *VolumeSource) validate(at *field.Path) (errs field.ErrorList) {
	switch {
	case (s.CSIDriver == "") == (s.NFSServer == ""):
		return field.ErrorList{field.Required(at, "must have either csiDriver or nfsServer")}
	case s.CSIDriver != "":
		errs = invalid(at.Child("csiDriver"), s.CSIDriver, validation.IsDNS1123Subdomain(strings.ToLower(s.CSIDriver)))
	case len(s.Attributes) > 0:
		errs = append(errs, field.Forbidden(at.Child("attributes"), "is only for a CSI driver"))
	}
	return append(errs, invalid(at.Child("prefix"), s.Prefix, s.prefixFaults())...)
}

func (s *VolumeSource) prefixFaults() []string {
	_, afterTenant, hasTenant := strings.Cut(s.Prefix, TenantVariable)
	switch {
	case s.Prefix == "":
		return []string{"must say which volumes are the tenant's, such as /exports/$(tenant)"}
	case strings.Contains(strings.ReplaceAll(s.Prefix, TenantVariable, ""), "$("):
		return []string{"can use no variable but $(tenant)"}
	case s.NFSServer != "" && (!path.IsAbs(s.Prefix) || path.Clean(s.Prefix) != s.Prefix):
		return []string{`must be an absolute path without ".." or a final "/"`}
	case s.CSIDriver != "" && hasTenant && len(validation.IsDNS1123Label("x"+afterTenant+"x")) == 0:
		return []string{`must have a character such as "/", "." or "_" after $(tenant): ` +
			`otherwise the handles of tenant "acme" include those of "acme-labs"`}
	}
	return nil
}
