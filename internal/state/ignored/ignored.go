// Package ignored decides which parts of a valid Tenant, TenantClass or RegoPolicy have no effect, so that their
// author can be told.
package ignored

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// Parts describes each part of an object that has no effect. isAskedEverywhere says whether admission also receives
// objects outside tenant namespaces.
func Parts(snapshot *tenancy.Snapshot, object metav1.Object, isAskedEverywhere bool) []string {
	switch o := object.(type) {
	case *v1alpha1.Tenant:
		return Quota(snapshot, "spec.quota", o.Spec.Quota)
	case *v1alpha1.TenantClass:
		return Quota(snapshot, "spec.quota", o.Spec.Quota)
	case *v1alpha1.RegoPolicy:
		return match{snapshot, o, isAskedEverywhere}.parts()
	}
	return nil
}

// Quota describes each entry of a quota that counts nothing.
func Quota(snapshot *tenancy.Snapshot, field string, quota corev1.ResourceList) (parts []string) {
	for _, name := range slices.Sorted(maps.Keys(quota)) {
		if cause := uncounted(snapshot, name); cause != "" {
			parts = append(parts, fmt.Sprintf("%s: %s counts nothing: %s", field, name, cause))
		}
	}
	return parts
}

func uncounted(snapshot *tenancy.Snapshot, name corev1.ResourceName) (cause string) {
	if size, ok := strings.CutPrefix(strings.TrimPrefix(string(name), "requests."),
		corev1.ResourceHugePagesPrefix); ok {
		if _, err := resource.ParseQuantity(size); err != nil {
			return "a page size is written like 2Mi or 1Gi"
		}
	}
	class, isClaimed := strings.CutSuffix(string(name), corev1.ResourceClaimsPerClass)
	class, isImplicit := strings.CutPrefix(class, corev1.ResourceImplicitExtendedClaimsPerClass)
	if (isClaimed || isImplicit) && !snapshot.HasDeviceClass(class) {
		return "no DeviceClass has that name; check the spelling, or install the driver"
	}
	bare, isCount := strings.CutPrefix(string(name), "count/")
	counted, _ := v1alpha1.QuotaResource(name)
	_, isNameByItself := v1alpha1.QuotaResource(corev1.ResourceName(bare))
	switch {
	case !isCount || counted.Group == "":
		return ""
	case isNameByItself:
		return fmt.Sprintf(`write %s, without "count/"`, bare)
	case tenancy.IsOwnedByName(counted):
		return "spec.allow.customResourceDefinitions limits a tenant's CRDs"
	case isSomeTenantsOwn(snapshot, counted):
		return ""
	case snapshot.IsClusterScoped(counted):
		return "that resource is cluster-scoped, and quota counts only objects in the tenant's namespaces"
	case kinds.IsStored(counted) || snapshot.IsCustom(counted):
		return ""
	case kinds.IsCustom(counted.Group):
		return "no CRD has that name; unless an aggregated API serves it, check the spelling or install the CRD"
	}
	return `there is no such resource; write count/<plural>.<group>, as "kubectl api-resources -o name" prints them`
}

func isSomeTenantsOwn(snapshot *tenancy.Snapshot, counted schema.GroupResource) bool {
	for resource := range snapshot.CustomResources() {
		group, owner := v1alpha1.Unqualify(resource.Group)
		if owner != "" && resource.Resource == counted.Resource && (counted == resource || counted.Group == group) {
			return true
		}
	}
	return false
}
