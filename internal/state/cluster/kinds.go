package cluster

import (
	"maps"
	"slices"
	"strings"
	"unique"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/install"
)

type kind struct {
	object   client.Object
	version  schema.GroupVersion
	resource string
	scope    meta.RESTScope
	only     ctrlcache.ByObject
}

var (
	all               = ctrlcache.ByObject{}
	inSystemHome      = ctrlcache.ByObject{Namespaces: map[string]ctrlcache.Config{v1alpha1.SystemHome: {}}}
	namedAsWeAre      = ctrlcache.ByObject{Field: fields.OneTermEqualSelector("metadata.name", install.Name)}
	trimmed           = ctrlcache.ByObject{Transform: trimCommon}
	withoutSchemas    = ctrlcache.ByObject{Transform: trimCRD}
	inCluster         = meta.RESTScopeRoot
	inANamespace      = meta.RESTScopeNamespace
	core, rbacVersion = corev1.SchemeGroupVersion, rbacv1.SchemeGroupVersion
	ours, webhooks    = v1alpha1.GroupVersion, admissionregistrationv1.SchemeGroupVersion
)

// watched is all that every replica reads.
var watched = []kind{
	{&corev1.Namespace{}, core, "namespaces", inCluster, trimmed},
	{&corev1.Secret{}, core, "secrets", inANamespace, inSystemHome},
	{&rbacv1.Role{}, rbacVersion, "roles", inANamespace, trimmed},
	{&rbacv1.RoleBinding{}, rbacVersion, "rolebindings", inANamespace, trimmed},
	{&rbacv1.ClusterRole{}, rbacVersion, "clusterroles", inCluster, all},
	{&rbacv1.ClusterRoleBinding{}, rbacVersion, "clusterrolebindings", inCluster, all},
	{&nodev1.RuntimeClass{}, nodev1.SchemeGroupVersion, "runtimeclasses", inCluster, all},
	{&schedulingv1.PriorityClass{}, schedulingv1.SchemeGroupVersion, "priorityclasses", inCluster, all},
	{&resourcev1.DeviceClass{}, resourcev1.SchemeGroupVersion, "deviceclasses", inCluster, all},
	{&v1alpha1.Tenant{}, ours, "tenants", inCluster, all},
	{&v1alpha1.IdentityProvider{}, ours, "identityproviders", inCluster, all},
	{&v1alpha1.AccessPolicy{}, ours, "accesspolicies", inANamespace, trimmed},
	{&v1alpha1.RegoPolicy{}, ours, "regopolicies", inANamespace, trimmed},
	{&v1alpha1.RoleTemplate{}, ours, "roletemplates", inANamespace, trimmed},
	{&apiextensionsv1.CustomResourceDefinition{}, apiextensionsv1.SchemeGroupVersion, "customresourcedefinitions", inCluster, withoutSchemas},
	{&admissionregistrationv1.ValidatingWebhookConfiguration{}, webhooks, "validatingwebhookconfigurations", inCluster, namedAsWeAre},
}

// vital has the kinds on which any review may depend. Without one of the others, only what depends on that is refused.
var vital = []string{"namespaces", "roles", "rolebindings", "clusterroles", "clusterrolebindings", "tenants", "regopolicies"}

// sample is nil for a vital kind.
func (k kind) sample() metav1.Object {
	if slices.Contains(vital, k.resource) {
		return nil
	}
	return k.object
}

// isOptional reports whether the API server may lack the kind. Without Tenants, we are not installed.
func (k kind) isOptional() bool {
	return k.version == ours && k.resource != "tenants" || k.version == resourcev1.SchemeGroupVersion
}

// trimCommon is for the kinds that tenants write. It drops what we never read, shares the strings that repeat,
// and frees the spare room that decoding leaves in long lists.
func trimCommon(object any) (any, error) {
	switch o := object.(type) {
	case *corev1.Namespace:
		o.ManagedFields, o.Spec, o.Status = nil, corev1.NamespaceSpec{}, corev1.NamespaceStatus{}
		delete(o.Annotations, corev1.LastAppliedConfigAnnotation)
		labels := make(map[string]string, len(o.Labels))
		for key, value := range o.Labels {
			if share(&key); key != corev1.LabelMetadataName {
				share(&value)
			}
			labels[key] = value
		}
		o.Labels = labels
	case *rbacv1.Role:
		o.ManagedFields, o.Labels, o.Annotations = nil, nil, nil
		for i := range o.Rules {
			rule := &o.Rules[i]
			rule.Resources, rule.ResourceNames = slices.Clone(rule.Resources), slices.Clone(rule.ResourceNames)
		}
	case *rbacv1.RoleBinding:
		o.ManagedFields, o.Labels, o.Annotations = nil, onlyOurs(o.Labels), onlyOurs(o.Annotations)
		o.UID, o.Subjects = "", slices.Clone(o.Subjects)
		share(&o.Name, &o.RoleRef.APIGroup, &o.RoleRef.Kind, &o.RoleRef.Name)
		for i := range o.Subjects {
			share(&o.Subjects[i].APIGroup, &o.Subjects[i].Kind)
		}
	case metav1.Object:
		o.SetManagedFields(nil)
		delete(o.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	}
	return object, nil
}

func share(texts ...*string) {
	for _, text := range texts {
		*text = unique.Make(*text).Value()
	}
}

func onlyOurs(keys map[string]string) map[string]string {
	if maps.DeleteFunc(keys, func(key, _ string) bool { return !strings.HasPrefix(key, v1alpha1.Group+"/") }); len(keys) == 0 {
		return nil
	}
	return keys
}

// trimCRD keeps only what we read, since schemas can be megabytes.
func trimCRD(object any) (any, error) {
	crd, ok := object.(*apiextensionsv1.CustomResourceDefinition)
	if !ok {
		return object, nil
	}
	delete(crd.Annotations, corev1.LastAppliedConfigAnnotation)
	// One version is kept to read it by: the stored one, if that is served.
	var versions []apiextensionsv1.CustomResourceDefinitionVersion
	for _, version := range crd.Spec.Versions {
		if version.Served && (version.Storage || versions == nil) {
			versions = []apiextensionsv1.CustomResourceDefinitionVersion{{Name: version.Name, Served: true}}
		}
	}
	crd.ManagedFields, crd.Spec = nil, apiextensionsv1.CustomResourceDefinitionSpec{Scope: crd.Spec.Scope, Names: crd.Spec.Names, Versions: versions}
	return crd, nil
}
