// Package copies decides which published objects, templated Roles and
// NetworkPolicies each of the tenants' namespaces must have, and keeps them there.
package copies

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// The values of the managed label on what we write. An operator's own mark has any other.
const (
	published = "published"
	templated = "template"
	isolation = "isolation"
)

var (
	roleKind    = rbacv1.SchemeGroupVersion.WithKind("Role")
	bindingKind = rbacv1.SchemeGroupVersion.WithKind("RoleBinding")
	quotaKind   = corev1.SchemeGroupVersion.WithKind("ResourceQuota")
	policyKind  = networkingv1.SchemeGroupVersion.WithKind("NetworkPolicy")
)

// A key tells the copies in one namespace apart. Their names do not: a tenant may have taken one.
type key struct {
	kind   schema.GroupVersionKind
	source string
}

type wanted struct {
	key
	// object has the name that it should have if it can. It is nil for "leave as it is", and fault says why.
	object *unstructured.Unstructured
	fault  error
	// role is the source of the Role that a binding refers to, if that is a copy too.
	role string
	// generation is a template's.
	generation int64
}

// wantedIn returns bindings last, so that their Roles have names by then.
func wantedIn(snapshot *tenancy.Snapshot, place tenancy.Place) (all []wanted) {
	if !place.IsTenantNamespace() {
		return nil
	}
	for publication := range snapshot.Publications() {
		if publication.Selector == nil {
			all = append(
				all, unchanged(publication,
					cmp.Or(snapshot.FaultOf(tenancy.ObjectOf(publication.Published)), errNoSelector)))
		} else if publication.Selector.Matches(labels.Set(place.Namespace.Labels)) {
			all = append(all, copyOf(publication))
		}
	}
	for _, template := range snapshot.TemplatesFor(place) {
		all = append(all, fromTemplate(snapshot, place, template)...)
	}
	if settings := place.Tenant.Spec.NetworkIsolation; settings != nil {
		all = append(all, isolationOf(place.Tenant.Name, settings))
	}
	isBinding := map[schema.GroupVersionKind]int{bindingKind: 1}
	slices.SortStableFunc(all, func(a, b wanted) int { return isBinding[a.kind] - isBinding[b.kind] })
	for _, w := range all {
		if w.object == nil {
			continue
		}
		w.object.SetNamespace(place.Name)
		// Without it, the copy in a home would hold in all of the tenant's namespaces.
		if w.kind == bindingKind {
			// Mark has made the map.
			_ = unstructured.SetNestedField(w.object.Object, "namespace", "metadata", "annotations",
				v1alpha1.ScopeAnnotation)
		}
	}
	return all
}

func mark(object *unstructured.Unstructured, how, source string) wanted {
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{v1alpha1.ManagedLabel: how}))
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{v1alpha1.SourceAnnotation: source}))
	return wanted{key: key{object.GroupVersionKind(), source}, object: object}
}

// With these, the tool that applied the source would take the copies for its own, and prune them.
var notCopied = []string{
	"app.kubernetes.io/instance", "app.kubernetes.io/managed-by", "applyset.kubernetes.io/", "argocd.argoproj.io/",
	"helm.toolkit.fluxcd.io/",
	"kustomize.toolkit.fluxcd.io/", "meta.helm.sh/", corev1.LastAppliedConfigAnnotation, v1alpha1.PublishedAnnotation,
	v1alpha1.SelectorAnnotation,
	v1alpha1.HardAnnotation,
}

var errNoSelector = fmt.Errorf("its annotation %s is no label selector", v1alpha1.SelectorAnnotation)

func unchanged(publication *tenancy.Publication, fault error) wanted {
	return wanted{key: key{publication.GroupVersionKind(), publication.ID()}, fault: fault}
}

// addHard gives the copy of a ResourceQuota the limits that its source keeps in an annotation.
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

func copyOf(publication *tenancy.Publication) wanted {
	worthCopying := func(keys map[string]string) map[string]string {
		maps.DeleteFunc(keys, func(key, _ string) bool {
			return slices.ContainsFunc(notCopied, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
		})
		return keys
	}
	object := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(content(publication.Unstructured))}
	object.SetName(publication.GetName())
	object.SetLabels(worthCopying(publication.GetLabels()))
	object.SetAnnotations(worthCopying(publication.GetAnnotations()))
	if object.GroupVersionKind() == quotaKind {
		if err := addHard(object, publication.GetAnnotations()); err != nil {
			return unchanged(publication, err)
		}
	}
	w := mark(object, published, publication.ID())
	if kind, _, _ := unstructured.NestedString(object.Object, "roleRef", "kind"); w.kind == bindingKind &&
		kind == roleKind.Kind {
		name, _, _ := unstructured.NestedString(object.Object, "roleRef", "name")
		w.role = roleKind.GroupKind().String() + "/" + name
	}
	return w
}

// content is an object less what the API server keeps about it.
func content(object *unstructured.Unstructured) map[string]any {
	fields := maps.Clone(object.Object)
	delete(fields, "metadata")
	delete(fields, "status")
	return fields
}

func generic(kind schema.GroupVersionKind, name string, typed any) *unstructured.Unstructured {
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(typed) // Kubernetes' own types convert
	object := &unstructured.Unstructured{Object: fields}
	object.SetGroupVersionKind(kind)
	object.SetName(name)
	return object
}

func isolationOf(tenant string, settings *v1alpha1.NetworkIsolation) wanted {
	from := []networkingv1.NetworkPolicyPeer{
		{NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{v1alpha1.TenantKey: tenant}}},
	}
	if len(settings.SystemNamespaces) > 0 {
		from = append(from, networkingv1.NetworkPolicyPeer{
			NamespaceSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: settings.SystemNamespaces},
				// A tenant could create a namespace of a listed name.
				{Key: v1alpha1.TenantKey, Operator: metav1.LabelSelectorOpDoesNotExist},
			}},
		})
	}
	return mark(
		generic(policyKind, "tenant-isolation", &networkingv1.NetworkPolicy{Spec: networkingv1.NetworkPolicySpec{
			PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
			Ingress:     []networkingv1.NetworkPolicyIngressRule{{From: from}},
		}}), isolation, "Tenant/"+tenant)
}
