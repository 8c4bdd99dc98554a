package files

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/gatekeeper"
	"github.com/tenantgate/tenantgate/policies/tenancy"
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
	"RuntimeClass":             {"node.k8s.io/v1", false, func() metav1.Object { return &nodev1.RuntimeClass{} }},
	"Namespace":                {"v1", false, func() metav1.Object { return &corev1.Namespace{} }},
	"Role":                     {rbacVersion, true, func() metav1.Object { return &rbacv1.Role{} }},
	"RoleBinding":              {rbacVersion, true, func() metav1.Object { return &rbacv1.RoleBinding{} }},
	"ClusterRole":              {rbacVersion, false, func() metav1.Object { return &rbacv1.ClusterRole{} }},
	"ClusterRoleBinding":       {rbacVersion, false, func() metav1.Object { return &rbacv1.ClusterRoleBinding{} }},
}

func decodeObject(doc *Document) error {
	header := doc.TypeMeta
	kind, known := kinds[header.Kind]
	switch {
	case strings.HasSuffix(header.GroupVersionKind().Group, gatekeeper.Suffix):
		return nil // it needs the other files
	case !known && isOnlyCounted(header):
		other := &unstructured.Unstructured{}
		if err := other.UnmarshalJSON(doc.JSON); err != nil || other.GetName() == "" {
			return doc.fault([]string{"metadata"}, "metadata.name: a %s needs one", header.Kind)
		}
		doc.object = other
		return nil
	case !known:
		return doc.fault([]string{"kind"}, "kind %q is not one of %s", header.Kind, strings.Join(slices.Sorted(maps.Keys(kinds)), ", "))
	case header.APIVersion != kind.apiVersion:
		return doc.fault([]string{"apiVersion"}, "the apiVersion of a %s is %s", header.Kind, kind.apiVersion)
	}
	// Kubernetes' kinds are read strictly too: a misspelt resourceNames would widen a role.
	doc.object = kind.empty()
	if err := doc.Decode(doc.object); err != nil {
		return err
	}
	switch namespace := doc.object.GetNamespace(); {
	case doc.object.GetName() == "":
		return doc.fault([]string{"metadata", "name"}, "metadata.name: a %s needs one", header.Kind)
	case kind.namespaced && namespace == "":
		return doc.fault([]string{"metadata", "namespace"}, "metadata.namespace: a %s needs one", header.Kind)
	case !kind.namespaced && namespace != "":
		return doc.fault([]string{"metadata", "namespace"}, "metadata.namespace: a %s has none", header.Kind)
	}
	return nil
}

// isOnlyCounted reports whether an unknown kind can be taken for an object that
// quota counts or a guard looks up, and not for a misspelt piece of policy.
func isOnlyCounted(header metav1.TypeMeta) bool {
	gvk := header.GroupVersionKind()
	if gvk.Group == "" || tenancy.IsBuiltIn(gvk.Group) {
		return gvk.Group != rbacv1.GroupName && !strings.HasSuffix(gvk.Kind, "List") && scheme.Scheme.Recognizes(gvk)
	}
	return gvk.Kind != "" && !strings.Contains(gvk.Group, "tenantgate") && !strings.Contains(gvk.Group, "rbac")
}
