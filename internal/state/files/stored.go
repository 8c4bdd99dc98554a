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

// asStored makes those changes to the objects that an API server would, and that decisions depend on.
func asStored(documents []*entry) {
	scopes := tenancy.New(tenancy.Options{})
	for _, doc := range documents {
		if crd, ok := doc.object.(*apiextensionsv1.CustomResourceDefinition); ok {
			crd.Namespace = ""
			scopes = scopes.With(crd)
		}
	}
	for _, doc := range documents {
		if doc.modules == nil { // a .rego file or a Constraint is not the object that it becomes
			AsStored(doc.object, doc.GroupVersionKind(), scopes)
		}
	}
}

// AsStored does that for one object. The snapshot says which kinds are cluster-scoped.
func AsStored(object metav1.Object, kind schema.GroupVersionKind, snapshot *tenancy.Snapshot) {
	if snapshot.IsClusterScoped(kinds.ResourceOf(kind).GroupResource()) {
		object.SetNamespace("")
	}
	if kind.GroupKind() == (schema.GroupKind{Kind: "Namespace"}) {
		object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{corev1.LabelMetadataName: object.GetName()}))
	}
	if pod, ok := object.(*corev1.Pod); ok {
		requestLimits(pod.Spec.InitContainers)
		requestLimits(pod.Spec.Containers)
	}
}

// requestLimits has each container request a limit for which it states no request.
func requestLimits(containers []corev1.Container) {
	for i := range containers {
		if resources := &containers[i].Resources; len(resources.Limits) > 0 {
			requests := resources.Limits.DeepCopy()
			maps.Copy(requests, resources.Requests)
			resources.Requests = requests
		}
	}
}
