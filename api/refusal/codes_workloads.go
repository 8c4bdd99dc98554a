package refusal

// A workload, a claim or a Service would affect other tenants.
var (
	DaemonSetInTenant = Define("DaemonSetInTenant",
		"a tenant's namespace cannot hold DaemonSets, which run on every node: use a Deployment",
		"Use a Deployment. The operator can run a DaemonSet in a system namespace.")
	WorkloadInHome = Define("WorkloadInHome",
		`namespace "{namespace}" is a tenant's home, which holds policy and no workloads: use another of its `+
			"namespaces",
		"Create the workload in another of the tenant's namespaces.")
	NodeNameSet = Define("NodeNameSet",
		`tenant "{tenant}" cannot set nodeName "{node}": leave that to the scheduler`,
		"Remove `nodeName`.")
	NodeSelectorDiffers = Define("NodeSelectorDiffers",
		`tenant "{tenant}" runs its pods on nodes with {key}={value}, but their nodeSelector has "{actual}" `+
			"for that key",
		"Leave the key out, so that tenantgate adds it.")
	NodeSelectorForbidden = Define("NodeSelectorForbidden",
		`tenant "{tenant}" cannot select nodes by {key}={value}`+changeNodes,
		"Remove the key, or have the operator add it to the Tenant's `spec.nodes.allowedKeys`.")
	NodeAffinityForbidden = Define("NodeAffinityForbidden",
		`tenant "{tenant}" cannot use the node affinity {key} {operator} {values}`+changeNodes,
		"Remove the term, or have the operator add its key to the Tenant's `spec.nodes.allowedKeys`.")
	TolerationForbidden = Define("TolerationForbidden",
		`tenant "{tenant}" cannot have the toleration {key: "{key}", operator: "{operator}", value: "{value}", `+
			`effect: "{effect}"}`+changeNodes,
		"Remove the toleration, or have the operator add its key to the Tenant's `spec.nodes.allowedKeys`.")
	AffinityToNamespace = Define("AffinityToNamespace",
		`tenant "{tenant}" cannot require pod affinity or anti-affinity to namespace "{namespace}"`+
			selectOwnNamespaces,
		"List only your tenant's namespaces, or make the term a preferred one.")
	AffinityToSelector = Define("AffinityToSelector",
		`tenant "{tenant}" cannot require pod affinity or anti-affinity to the namespaceSelector {{selector}}`+
			selectOwnNamespaces,
		"Add the tenant label to the selector, or make the term a preferred one.")
	PriorityClassForbidden = Define("PriorityClassForbidden",
		`tenant "{tenant}" cannot use the priority class "{class}": leave it out, or ask the cluster's `+
			"operator to change spec.allow.priorityClasses",
		"Remove `priorityClassName`, or have the operator allow the class.")
	ExternalIPForbidden = Define("ExternalIPForbidden",
		`tenant "{tenant}" cannot use the external IP "{address}": use a LoadBalancer, or ask the cluster's `+
			"operator to change spec.allow.externalIPs",
		"Use a Service of type LoadBalancer, or have the operator allow the address.")
	ExistingVolume = Define("ExistingVolume",
		`tenant "{tenant}" cannot pick an existing volume by {field}: leave it out, or ask the cluster's `+
			"operator to set the volume's claimRef, or for spec.allow.existingVolumes",
		"Let a StorageClass provision the volume, or have the operator reserve one with its `claimRef`.")
	PodSecurityViolated = Define("PodSecurityViolated",
		`the pod violates PodSecurity "{level}", the level of tenant "{tenant}": {violations}; change the pod, `+
			"or ask the cluster's operator to change spec.podSecurity",
		"Change the fields that the message names.")
)
