package v1alpha1

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// BytesPrefix starts the quota name that limits the total size of a resource's objects.
const BytesPrefix = "bytes/"

// policyLimit is the default for one resource that every replica keeps in memory.
type policyLimit struct {
	// count is 0 for no default.
	count, bytes int64
	// perNamespaces marks limits that are for each usualNamespaces of the tenant's quota.
	perNamespaces bool
}

const usualNamespaces = 50

var policyLimits = map[schema.GroupResource]policyLimit{
	{Resource: "namespaces"}:                            {0, 2 << 20, true},
	{Group: rbacv1.GroupName, Resource: "roles"}:        {5_000, 4 << 20, true},
	{Group: rbacv1.GroupName, Resource: "rolebindings"}: {10_000, 32 << 20, true},
	{Group: Group, Resource: "accesspolicies"}:          {500, 2 << 20, false},
	{Group: Group, Resource: "regopolicies"}:            {MaxRegoPolicies, 4 << 20, false},
	// Each is copied to every namespace.
	{Group: Group, Resource: "roletemplates"}: {MaxRoleTemplates, 128 << 10, false},
}

// IsPolicyResource reports whether every replica keeps a resource's objects in memory, so that every tenant has limits
// on it.
func IsPolicyResource(of schema.GroupResource) bool {
	_, ok := policyLimits[of]
	return ok
}

// WithPolicyLimits returns a quota with the default for each limit on policy that it does not name.
func WithPolicyLimits(quota corev1.ResourceList) corev1.ResourceList {
	const maxScale = 1 << 20
	namespaces := quota["count/namespaces"]
	scale := int64(min(max(1, namespaces.AsApproximateFloat64()/usualNamespaces), maxScale))
	limits := make(corev1.ResourceList, len(quota)+2*len(policyLimits))
	for of, limit := range policyLimits {
		if limit.perNamespaces {
			limit.count, limit.bytes = scale*limit.count, scale*limit.bytes
		}
		limits[corev1.ResourceName(BytesPrefix+of.String())] = *resource.NewQuantity(limit.bytes, resource.BinarySI)
		if limit.count > 0 {
			limits[corev1.ResourceName("count/"+of.String())] = *resource.NewQuantity(limit.count, resource.DecimalSI)
		}
	}
	maps.Copy(limits, quota)
	return limits
}
