package files

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// applyServerDefaults changes the objects as an API server would when it stores them. It makes only the changes that
// decisions depend on.
func applyServerDefaults(documents []*entry) {
	scopes := tenancy.New(tenancy.Options{})
	for _, doc := range documents {
		if crd, ok := doc.object.(*apiextensionsv1.CustomResourceDefinition); ok {
			crd.Namespace = ""
			scopes = scopes.With(crd)
		}
	}
	for _, doc := range documents {
		if doc.modules == nil { // skip a RegoPolicy that was made from a .rego file or a Constraint
			AsStored(doc.object, doc.GroupVersionKind(), scopes)
		}
	}
}

// AsStored changes one object as an API server would when it stores it. The snapshot says which kinds are
// cluster-scoped.
func AsStored(object metav1.Object, kind schema.GroupVersionKind, snapshot *tenancy.Snapshot) {
	if snapshot.IsClusterScoped(kinds.ResourceOf(kind).GroupResource()) {
		object.SetNamespace("")
	}
	if kind.GroupKind() == (schema.GroupKind{Kind: "Namespace"}) {
		object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{corev1.LabelMetadataName: object.GetName()}))
	}
	if pod, ok := object.(*corev1.Pod); ok {
		defaultRequestsToLimits(pod.Spec.InitContainers)
		defaultRequestsToLimits(pod.Spec.Containers)
	}
}

// defaultRequestsToLimits sets each missing request to the container's limit for that resource.
func defaultRequestsToLimits(containers []corev1.Container) {
	for i := range containers {
		if resources := &containers[i].Resources; len(resources.Limits) > 0 {
			requests := resources.Limits.DeepCopy()
			maps.Copy(requests, resources.Requests)
			resources.Requests = requests
		}
	}
}
