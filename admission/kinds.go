package admission

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

var (
	pods       = schema.GroupResource{Resource: "pods"}
	daemonSets = schema.GroupResource{Group: "apps", Resource: "daemonsets"}
	cronJobs   = schema.GroupResource{Group: "batch", Resource: "cronjobs"}

	workloads = []schema.GroupResource{
		pods, daemonSets, cronJobs,
		{Resource: "replicationcontrollers"},
		{Group: "apps", Resource: "deployments"},
		{Group: "apps", Resource: "replicasets"},
		{Group: "apps", Resource: "statefulsets"},
		{Group: "batch", Resource: "jobs"},
	}
)

// kinds refuses new objects that have no place in a tenant's space, whoever creates them.
func kinds(r *request) error {
	namespace, tenant := r.place.Namespace, r.place.Tenant
	switch {
	case !r.creates() || r.SubResource != "" || namespace == nil || namespace.IsSystem():
		return nil
	case r.resource == daemonSets:
		return refuse("a tenant's namespace cannot hold DaemonSets, which run on every node: use a Deployment")
	case namespace.IsHome() && slices.Contains(workloads, r.resource):
		return refuse(
			"namespace %q is a tenant's home, which holds policy and no workloads: use another of its namespaces",
			namespace.Name)
	case r.resource == pods && !r.auditing && tenant != nil && tenant.IsStopped():
		return refuse("%v", tenant.Inactive())
	}
	return nil
}
