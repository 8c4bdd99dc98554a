package kinds

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Publishable returns the kinds that can be copied into tenants' namespaces: the default kinds, and those in more.
func Publishable(more []schema.GroupVersionKind) []schema.GroupVersionKind {
	core, rbac := corev1.SchemeGroupVersion, rbacv1.SchemeGroupVersion
	kinds := []schema.GroupVersionKind{
		networkingv1.SchemeGroupVersion.WithKind("NetworkPolicy"), core.WithKind("LimitRange"),
		core.WithKind("ResourceQuota"),
		core.WithKind("ConfigMap"), rbac.WithKind("Role"), rbac.WithKind("RoleBinding"),
	}
	for _, kind := range more {
		isSame := func(known schema.GroupVersionKind) bool { return known.GroupKind() == kind.GroupKind() }
		if !slices.ContainsFunc(kinds, isSame) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// Copied returns every kind that the controller keeps in namespaces. Settings and homes can have Secrets copied even if
// the published annotation does not work on them.
func Copied(publishable []schema.GroupVersionKind) []schema.GroupVersionKind {
	return Publishable(append([]schema.GroupVersionKind{corev1.SchemeGroupVersion.WithKind("Secret")}, publishable...))
}
