package cluster

import (
	"maps"
	"slices"
	"strings"
	"unique"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/install"
	"github.com/tenantgate/tenantgate/internal/kinds"
)

var (
	watched = kinds.With(kinds.Watched)
	quotas  AmountsPool
)

// cacheOptions says which objects of a kind a replica keeps, and how much of each.
func cacheOptions(kind kinds.Kind) ctrlcache.ByObject {
	switch kind.New().(type) {
	case *corev1.Secret:
		return ctrlcache.ByObject{Namespaces: map[string]ctrlcache.Config{v1alpha1.SystemHome: {}}}
	case *admissionregistrationv1.ValidatingWebhookConfiguration:
		return ctrlcache.ByObject{Field: fields.OneTermEqualSelector("metadata.name", install.Name)}
	case *apiextensionsv1.CustomResourceDefinition:
		return ctrlcache.ByObject{Transform: trimCRD}
	}
	if kind.Is(kinds.Namespaced) {
		return ctrlcache.ByObject{Transform: trimCommon}
	}
	return ctrlcache.ByObject{}
}

// sampleOf returns an empty object that identifies the kind to Store.SetUnreadable. It is nil for a vital kind.
func sampleOf(kind kinds.Kind) metav1.Object {
	if kind.Is(kinds.Vital) {
		return nil
	}
	return kind.New()
}

// trimCommon saves memory on the kinds that tenants write. It drops unused fields, interns repeated strings, and frees
// the spare capacity that decoding leaves in long slices.
func trimCommon(object any) (any, error) {
	switch o := object.(type) {
	case *corev1.Namespace:
		delete(o.Annotations, corev1.LastAppliedConfigAnnotation)
		labels := make(map[string]string, len(o.Labels))
		for key, value := range o.Labels {
			if intern(&key); value == o.Name {
				value = o.Name // one string for both
			} else {
				intern(&value)
			}
			labels[key] = value
		}
		o.Labels = labels
	case *v1alpha1.Tenant:
		o.ManagedFields = nil
		delete(o.Annotations, corev1.LastAppliedConfigAnnotation)
		o.Spec.Quota, o.Spec.DefaultRequests = quotas.Share(o.Spec.Quota), quotas.Share(o.Spec.DefaultRequests)
	case *rbacv1.Role:
		o.ManagedFields, o.Labels, o.Annotations = nil, nil, nil
		for i := range o.Rules {
			rule := &o.Rules[i]
			rule.Resources, rule.ResourceNames = slices.Clone(rule.Resources), slices.Clone(rule.ResourceNames)
		}
	case *rbacv1.RoleBinding:
		o.Labels, o.Annotations = onlyTenantgateKeys(o.Labels), onlyTenantgateKeys(o.Annotations)
		intern(&o.Namespace, &o.Name, &o.RoleRef.Kind, &o.RoleRef.Name)
	case metav1.Object:
		o.SetManagedFields(nil)
		delete(o.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	}
	return object, nil
}

func intern(texts ...*string) {
	for _, text := range texts {
		*text = unique.Make(*text).Value()
	}
}

func onlyTenantgateKeys(keys map[string]string) map[string]string {
	maps.DeleteFunc(keys, func(key, _ string) bool { return !strings.HasPrefix(key, v1alpha1.Group+"/") })
	if len(keys) == 0 {
		return nil
	}
	return keys
}

// trimCRD keeps only the fields that tenantgate reads, because a schema can take megabytes.
func trimCRD(object any) (any, error) {
	crd, ok := object.(*apiextensionsv1.CustomResourceDefinition)
	if !ok {
		return object, nil
	}
	delete(crd.Annotations, corev1.LastAppliedConfigAnnotation)
	// Keep one served version, for reading the CRD's objects. Prefer the storage version.
	var versions []apiextensionsv1.CustomResourceDefinitionVersion
	for _, version := range crd.Spec.Versions {
		if version.Served && (version.Storage || versions == nil) {
			versions = []apiextensionsv1.CustomResourceDefinitionVersion{{Name: version.Name, Served: true}}
		}
	}
	crd.ManagedFields, crd.Spec = nil, apiextensionsv1.CustomResourceDefinitionSpec{
		Scope: crd.Spec.Scope, Names: crd.Spec.Names, Versions: versions,
	}
	return crd, nil
}
