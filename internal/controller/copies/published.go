package copies

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// uncopiedPrefixes lists the labels and annotations that copies do not get. Some only configure the copying. With the
// others, the tool that applied the source would treat the copies as its own, and prune them.
var uncopiedPrefixes = []string{
	"app.kubernetes.io/instance", "app.kubernetes.io/managed-by", "applyset.kubernetes.io/", "argocd.argoproj.io/",
	"helm.toolkit.fluxcd.io/",
	"kustomize.toolkit.fluxcd.io/", "meta.helm.sh/", corev1.LastAppliedConfigAnnotation, v1alpha1.PublishedAnnotation,
	v1alpha1.SelectorAnnotation, v1alpha1.TenantSelectorAnnotation, v1alpha1.HardAnnotation, v1alpha1.CopyLabel,
}

var errNoSelector = fmt.Errorf("its annotation %s or %s is not a valid label selector",
	v1alpha1.SelectorAnnotation, v1alpha1.TenantSelectorAnnotation)

// stripped returns the part of a source that its copies get.
func stripped(source *unstructured.Unstructured) *unstructured.Unstructured {
	filter := func(keys map[string]string) map[string]string {
		maps.DeleteFunc(keys, func(key, _ string) bool {
			isPrefix := func(prefix string) bool { return strings.HasPrefix(key, prefix) }
			return slices.ContainsFunc(uncopiedPrefixes, isPrefix)
		})
		return keys
	}
	object := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(content(source))}
	object.SetName(source.GetName())
	object.SetLabels(filter(source.GetLabels()))
	object.SetAnnotations(filter(source.GetAnnotations()))
	return object
}

func copyOf(publication *tenancy.Publication) desiredCopy {
	object := stripped(publication.Unstructured)
	if object.GroupVersionKind() == quotaKind {
		if err := addHard(object, publication.GetAnnotations()); err != nil {
			return unchanged(publication, err)
		}
	}
	return withRole(mark(object, managedPublished, publication.ID()), "")
}

// withRole links a RoleBinding to its Role, in case that is copied from a source with the same prefix.
func withRole(want desiredCopy, prefix string) desiredCopy {
	if kind, _, _ := unstructured.NestedString(want.object.Object, "roleRef", "kind"); want.kind == bindingKind &&
		kind == roleKind.Kind {
		name, _, _ := unstructured.NestedString(want.object.Object, "roleRef", "name")
		want.role = prefix + roleKind.GroupKind().String() + "/" + name
	}
	return want
}

func unchanged(publication *tenancy.Publication, fault error) desiredCopy {
	return desiredCopy{copyKey: copyKey{publication.GroupVersionKind(), publication.ID()}, fault: fault}
}

// addHard adds the limits in the source's "hard" annotation to the copy of a ResourceQuota. Limits in the spec win.
func addHard(object *unstructured.Unstructured, annotations map[string]string) error {
	hard, err := v1alpha1.ParseHard(annotations)
	for name, amount := range hard {
		if _, inSpec, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "hard", string(name)); !inSpec {
			err = errors.Join(err,
				unstructured.SetNestedField(object.Object, amount.String(), "spec", "hard", string(name)))
		}
	}
	return err
}
