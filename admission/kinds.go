package admission

import (
	"github.com/tenantgate/tenantgate/api/refusal"
)

// kinds refuses the workloads that a tenant's namespace cannot hold, whoever creates them.
func kinds(r *request) error {
	namespace, tenant := r.place.Namespace, r.place.Tenant
	switch {
	case r.SubResource != "" || namespace == nil || namespace.IsSystem():
		return nil
	case r.resource == daemonSets:
		return refusal.DaemonSetInTenant.With()
	case namespace.IsHome():
		return refusal.WorkloadInHome.With(namespace.Name)
	case r.resource == pods && !r.auditing && tenant != nil && tenant.IsStopped():
		return refuse(tenant.Inactive())
	}
	return nil
}
