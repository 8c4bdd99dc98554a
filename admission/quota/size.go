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

const (
	// Sizes are rounded up to sizeStep. That covers the fixed cost of an object, and lets most updates go without a
	// reservation.
	sizeStep = 512
	// A list entry takes about this many more bytes in a replica's memory than in JSON.
	roleEntrySize  = 24
	subjectSize    = 256
	accessRuleSize = 512
)

// sizeOf estimates the memory that a replica needs for the fields that an object's author controls. It returns 0 for a
// kind that is neither a policy nor a Namespace. It also returns 0 for tenantgate's copies, whose source is counted.
func sizeOf(object metav1.Object) int64 {
	var body any
	var entries int
	switch o := object.(type) {
	case *corev1.Namespace:
	case *rbacv1.Role:
		body, entries = o.Rules, roleEntrySize*countEntries(o.Rules)
	case *rbacv1.RoleBinding:
		body, entries = []any{o.RoleRef, o.Subjects}, subjectSize*len(o.Subjects)
	case *v1alpha1.AccessPolicy:
		body, entries = o.Spec, accessRuleSize*len(o.Spec.Rules)
	case *v1alpha1.RegoPolicy:
		body = o.Spec
	case *v1alpha1.RoleTemplate:
		body, entries = o.Spec, roleEntrySize*countEntries(o.Spec.Rules)
	default:
		return 0
	}
	if object.GetLabels()[v1alpha1.ManagedLabel] != "" && object.GetAnnotations()[v1alpha1.SourceAnnotation] != "" {
		return 0
	}
	annotations := maps.Clone(object.GetAnnotations())
	delete(annotations, corev1.LastAppliedConfigAnnotation) // no replica keeps it
	// Only invalid UTF-8 could make this fail. A client can store it through protobuf, so allow it.
	encoded, _ := json.Marshal([]any{
		object.GetName(), object.GetGenerateName(), object.GetSelfLink(), object.GetLabels(), annotations,
		object.GetFinalizers(), object.GetOwnerReferences(), body,
	}, jsontext.AllowInvalidUTF8(true))
	return (int64(len(encoded)+entries)/sizeStep + 1) * sizeStep
}

func countEntries(rules []rbacv1.PolicyRule) (count int) {
	for _, rule := range rules {
		count += len(rule.Verbs) + len(rule.APIGroups) + len(rule.Resources) + len(rule.ResourceNames)
	}
	return count
}
