package tenancy

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// The entries of SettingsKeysAnnotation start with one of these.
const labelEntry, annotationEntry = "label:", "annotation:"

// SettingsKeys returns the labels and annotations that spec.metadata puts on one of the tenant's namespaces. If there
// are any, they include SettingsKeysAnnotation.
func (t *Tenant) SettingsKeys(namespace string) metav1.ObjectMeta {
	keys := t.ExpandKeys(&t.Metadata().Namespaces, namespace)
	var entries []string
	for key := range keys.Labels {
		entries = append(entries, labelEntry+key)
	}
	for key := range keys.Annotations {
		entries = append(entries, annotationEntry+key)
	}
	if slices.Sort(entries); len(entries) > 0 {
		keys.Annotations[v1alpha1.SettingsKeysAnnotation] = strings.Join(entries, ",")
	}
	return keys
}

// PutSettingsKeys gives a namespace the keys of SettingsKeys, and removes those that earlier settings gave it.
func (t *Tenant) PutSettingsKeys(namespace *metav1.ObjectMeta) {
	for entry := range strings.SplitSeq(namespace.Annotations[v1alpha1.SettingsKeysAnnotation], ",") {
		// An operator can edit the annotation, and that must not take the namespace from its tenant.
		if key, ok := strings.CutPrefix(entry, labelEntry); ok && key != v1alpha1.TenantKey {
			delete(namespace.Labels, key)
		} else if key, ok := strings.CutPrefix(entry, annotationEntry); ok {
			delete(namespace.Annotations, key)
		}
	}
	delete(namespace.Annotations, v1alpha1.SettingsKeysAnnotation)
	keys := t.SettingsKeys(namespace.Name)
	maps.Copy(namespace.Labels, keys.Labels)
	for key, value := range keys.Annotations {
		metav1.SetMetaDataAnnotation(namespace, key, value)
	}
}
