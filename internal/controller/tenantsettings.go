package controller

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// putSettings shows the settings in force for a tenant that has a class. It keeps the last ones while the Tenant or its
// class cannot be used, because the snapshot then takes the ceiling from them.
func putSettings(status *v1alpha1.TenantStatus, tenant *tenancy.Tenant) {
	switch {
	case tenant.Broken != nil || tenant.ClassFault() != nil:
	case tenant.Spec.Class == "":
		status.Settings = nil
	default:
		status.Settings = new(tenant.Spec.Settings()).DeepCopy()
		status.Settings.PodSecurity, status.Settings.Objects = tenant.PodSecurity(), onlyNames(tenant.Spec.Objects)
	}
}

// onlyNames keeps the size of a class's objects out of the status of each of its tenants.
func onlyNames(objects []runtime.RawExtension) (names []runtime.RawExtension) {
	for _, object := range objects {
		// The fields are sorted, as the API server returns them, so that an unchanged status compares equal.
		var header struct {
			APIVersion string `json:"apiVersion"`
			Kind       string `json:"kind"`
			Metadata   struct {
				Name string `json:"name"`
			} `json:"metadata"`
		}
		_ = json.Unmarshal(object.Raw, &header) // the object has been validated
		encoded, _ := json.Marshal(header)
		names = append(names, runtime.RawExtension{Raw: encoded})
	}
	return names
}

// putLinkedTenants records which of the tenants that the spec names have existed.
func putLinkedTenants(status *v1alpha1.TenantStatus, snapshot *tenancy.Snapshot, tenant *tenancy.Tenant) {
	if tenant.Broken != nil {
		return
	}
	status.LinkedTenants = slices.DeleteFunc(tenant.NamedTenants(), func(name string) bool {
		return snapshot.Tenant(name) == nil && !slices.Contains(status.LinkedTenants, name)
	})
}

// classCondition returns the Ready condition of a tenant whose class is missing or broken.
func classCondition(snapshot *tenancy.Snapshot, tenant *tenancy.Tenant) metav1.Condition {
	if class := snapshot.Class(tenant.Spec.Class); class != nil {
		return notReady("ClassBroken", tenant.ClassFault().Error()+": "+class.Broken.Error())
	}
	return notReady("ClassMissing", tenant.ClassFault().Error())
}
