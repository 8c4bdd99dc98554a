package tenancy

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// Expand replaces $(tenant) and $(namespace) in one string of the tenant's settings. Both values are DNS labels, so
// they cannot add a wildcard, a separator or another variable. As in a container's command, "$$(" stands for "$(".
func (t *Tenant) Expand(text, namespace string) string {
	if !strings.Contains(text, "$(") {
		return text
	}
	pieces := strings.Split(text, "$$(")
	for i, piece := range pieces {
		pieces[i] = strings.ReplaceAll(strings.ReplaceAll(piece, v1alpha1.TenantVariable, t.Name),
			v1alpha1.NamespaceVariable, namespace)
	}
	return strings.Join(pieces, "$(")
}

// ExpandKeys returns the labels and annotations that the settings put on an object in a namespace.
func (t *Tenant) ExpandKeys(keys *v1alpha1.ObjectMetadata, namespace string) metav1.ObjectMeta {
	expand := func(written map[string]string) map[string]string {
		expanded := make(map[string]string, len(written))
		for key, value := range written {
			expanded[key] = t.Expand(value, namespace)
		}
		return expanded
	}
	return metav1.ObjectMeta{Labels: expand(keys.Labels), Annotations: expand(keys.Annotations)}
}

var (
	noDefaults v1alpha1.Defaults
	noMetadata v1alpha1.Metadata
)

// Defaults returns spec.defaults, which may be empty but is not nil. It must not be changed.
func (t *Tenant) Defaults() *v1alpha1.Defaults {
	if t.Spec.Defaults == nil {
		return &noDefaults
	}
	return t.Spec.Defaults
}

// Metadata returns spec.metadata, which may be empty but is not nil. It must not be changed.
func (t *Tenant) Metadata() *v1alpha1.Metadata {
	if t.Spec.Metadata == nil {
		return &noMetadata
	}
	return t.Spec.Metadata
}
