package quota

import (
	"maps"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// sizeStep stands for what any object costs, and spares most updates a reservation.
const sizeStep = 512

// sizeOf returns the length of the JSON of what an object's author chose, rounded up. It is 0 for a
// kind that is no policy, and for our own copies, which are limited where they come from.
func sizeOf(object metav1.Object) int64 {
	var body any
	switch o := object.(type) {
	case *corev1.Namespace:
	case *rbacv1.Role:
		body = o.Rules
	case *rbacv1.RoleBinding:
		body = []any{o.RoleRef, o.Subjects}
	case *v1alpha1.AccessPolicy:
		body = o.Spec
	case *v1alpha1.RegoPolicy:
		body = o.Spec
	case *v1alpha1.RoleTemplate:
		body = o.Spec
	default:
		return 0
	}
	if object.GetLabels()[v1alpha1.ManagedLabel] != "" && object.GetAnnotations()[v1alpha1.SourceAnnotation] != "" {
		return 0
	}
	annotations := maps.Clone(object.GetAnnotations())
	delete(annotations, corev1.LastAppliedConfigAnnotation) // no replica keeps it
	// Protobuf lets a client store invalid UTF-8, which is all that could fail here.
	encoded, _ := json.Marshal([]any{
		object.GetName(), object.GetLabels(), annotations, object.GetFinalizers(), object.GetOwnerReferences(), body,
	}, jsontext.AllowInvalidUTF8(true))
	return (int64(len(encoded))/sizeStep + 1) * sizeStep
}
