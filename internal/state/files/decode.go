package files

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kubekinds"
	"github.com/tenantgate/tenantgate/internal/state/files/gatekeeper"
)

type kind struct {
	apiVersion string
	namespaced bool
	empty      func() metav1.Object
}

var (
	ourVersion  = v1alpha1.GroupVersion.String()
	rbacVersion = rbacv1.SchemeGroupVersion.String()
)

var kinds = map[string]kind{
	"Tenant":                   {ourVersion, false, func() metav1.Object { return &v1alpha1.Tenant{} }},
	"IdentityProvider":         {ourVersion, false, func() metav1.Object { return &v1alpha1.IdentityProvider{} }},
	"AccessPolicy":             {ourVersion, true, func() metav1.Object { return &v1alpha1.AccessPolicy{} }},
	"RoleTemplate":             {ourVersion, true, func() metav1.Object { return &v1alpha1.RoleTemplate{} }},
	"RegoPolicy":               {ourVersion, true, func() metav1.Object { return &v1alpha1.RegoPolicy{} }},
	"CustomResourceDefinition": {"apiextensions.k8s.io/v1", false, func() metav1.Object { return &apiextensionsv1.CustomResourceDefinition{} }},
	"PersistentVolumeClaim":    {"v1", true, func() metav1.Object { return &corev1.PersistentVolumeClaim{} }},
	"Pod":                      {"v1", true, func() metav1.Object { return &corev1.Pod{} }},
	"Service":                  {"v1", true, func() metav1.Object { return &corev1.Service{} }},
	"PriorityClass":            {"scheduling.k8s.io/v1", false, func() metav1.Object { return &schedulingv1.PriorityClass{} }},
	"DeviceClass":              {"resource.k8s.io/v1", false, func() metav1.Object { return &resourcev1.DeviceClass{} }},
	"RuntimeClass":             {"node.k8s.io/v1", false, func() metav1.Object { return &nodev1.RuntimeClass{} }},
	"Namespace":                {"v1", false, func() metav1.Object { return &corev1.Namespace{} }},
	"Role":                     {rbacVersion, true, func() metav1.Object { return &rbacv1.Role{} }},
	"RoleBinding":              {rbacVersion, true, func() metav1.Object { return &rbacv1.RoleBinding{} }},
	"ClusterRole":              {rbacVersion, false, func() metav1.Object { return &rbacv1.ClusterRole{} }},
	"ClusterRoleBinding":       {rbacVersion, false, func() metav1.Object { return &rbacv1.ClusterRoleBinding{} }},
}

func decodeObject(doc *Document) error {
	written := doc.GroupVersionKind()
	kind, known := kinds[doc.Kind]
	switch {
	case strings.HasSuffix(written.Group, gatekeeper.Suffix):
		return nil // it needs the other files
	case doc.Kind == "" || doc.APIVersion == "":
		return doc.fault([]string{"kind"}, "expected an object with apiVersion and kind")
	case known && doc.APIVersion == kind.apiVersion:
		return decodeKnown(doc, kind)
	case written.GroupKind() == resourcev1.SchemeGroupVersion.WithKind("DeviceClass").GroupKind():
		return decodeKnown(doc, kind) // its beta versions have the same fields
	case known && !isOthersGroup(written.Group):
		return doc.fault([]string{"apiVersion"}, "the apiVersion of a %s is %s", doc.Kind, kind.apiVersion)
	case strings.Contains(written.Group, "tenantgate"):
		return doc.fault([]string{"kind"}, "kind %q is not one of %s", doc.Kind, strings.Join(ourKinds(), ", "))
	case !kubekinds.MayExist(written.GroupKind()):
		return doc.fault([]string{"kind"}, "kind %q is not one of those of %s: check its spelling and its apiVersion", doc.Kind, doc.APIVersion)
	}
	// Quota may count it, or a guard look it up.
	other := &unstructured.Unstructured{}
	if err := other.UnmarshalJSON(doc.JSON); err != nil || other.GetName() == "" {
		return doc.fault([]string{"metadata"}, "metadata.name: a %s needs one", doc.Kind)
	}
	doc.object = other
	return nil
}

// isOthersGroup tells another project's Tenant or Role from one of ours or Kubernetes' with a misspelt apiVersion.
func isOthersGroup(group string) bool {
	return strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io") &&
		!strings.Contains(group, "tenantgate") && !strings.HasPrefix(group, "rbac.auth")
}

func ourKinds() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(kinds)), func(name string) bool { return kinds[name].apiVersion != ourVersion })
}

// decodeKnown reads Kubernetes' kinds strictly too: a misspelt resourceNames would widen a role.
func decodeKnown(doc *Document, kind kind) error {
	doc.object = kind.empty()
	if err := doc.Decode(doc.object); err != nil {
		return err
	}
	switch {
	case doc.object.GetName() == "":
		return doc.fault([]string{"metadata", "name"}, "metadata.name: a %s needs one", doc.Kind)
	case !kind.namespaced || doc.object.GetNamespace() != "":
	case kind.apiVersion == "v1":
		doc.object.SetNamespace(metav1.NamespaceDefault)
	default:
		// kubectl would take it from its context, and policy must not depend on whose that is.
		return doc.fault([]string{"metadata", "namespace"}, "metadata.namespace: a %s needs one", doc.Kind)
	}
	return nil
}
