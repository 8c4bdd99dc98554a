package refusal

// No grant lets a tenant make these requests.
var (
	NodeAccess = Define("NodeAccess",
		"tenants have no access to nodes, which they share: ask the cluster's operator",
		"Only system callers can write nodes. With `spec.nodes.visible`, a tenant can read its own at the gateway.")
	DaemonSetForbidden = Define("DaemonSetForbidden",
		"tenants cannot create DaemonSets, which run on every node: use a Deployment",
		"Use a Deployment.")
	PodBinding = Define("PodBinding",
		"tenants cannot bind pods to nodes: leave that to the scheduler",
		"Let the cluster's scheduler place the pod.")
	NamespaceSubresource = Define("NamespaceSubresource",
		"tenants cannot write a namespace's subresources: update or delete the namespace itself",
		"Update the namespace itself. Only the operator can force a namespace to finish terminating.")
	BuiltInStatus = Define("BuiltInStatus",
		"tenants cannot write the status of a built-in kind: leave that to its controller",
		"Change the object's spec.")
	EndpointsForbidden = Define("EndpointsForbidden",
		"tenants cannot write Endpoints or EndpointSlices: give the Service a selector, or ask the cluster's "+
			"operator for spec.allow.endpoints",
		"Give the Service a selector, or have the operator set the Tenant's `spec.allow.endpoints`.")
	StorageCapacity = Define("StorageCapacity",
		"tenants cannot write CSIStorageCapacities, which the scheduler reads for everybody: ask the cluster's "+
			"operator",
		"The operator runs the CSI driver in a system namespace.")
	ReviewOfOthers = Define("ReviewOfOthers",
		"tenants cannot ask about other users' access: use kubectl auth can-i for your own",
		"Use `kubectl auth can-i`. The operator can use `tenantgate who-can`.")
	Impersonation = Define("Impersonation",
		"tenants can impersonate only the service accounts of their own namespaces",
		"Impersonate a service account of your own tenant.")
	KindNotPublished = Define("KindNotPublished",
		"this kind is not published to tenants: ask the cluster's operator to annotate its CRD "+
			"multi-tenancy.k8s.io/published=true",
		"The operator annotates the CRD, if its controller can be trusted with what tenants write.")
	ObjectManaged = Define("ObjectManaged",
		"this object is labelled tenantgate.io/managed, so it is not the tenant's to change or delete: change "+
			"the RoleTemplate or the object in your home that it comes from, or ask the cluster's operator",
		"Change the source of the copy. The annotation `tenantgate.io/source` names it.")
	ManagedLabel = Define("ManagedLabel",
		"only the cluster's operator can set the label tenantgate.io/managed",
		"Remove the label from the object and from its templates.")
	EvictionOfManagedPod = Define("EvictionOfManagedPod",
		`pod "{pod}" is labelled tenantgate.io/managed, so it is not the tenant's to evict: ask the cluster's `+
			"operator",
		"The operator evicts the pod.")
	EvictionWithoutPod = Define("EvictionWithoutPod",
		"a tenant can ask only for a pod to be evicted: set spec.target.pod",
		"Name a pod in `spec.target.pod`.")
	QuotaBlocksPolicy = Define("QuotaBlocksPolicy",
		"a tenant's ResourceQuota cannot limit {resource}, which would keep the operator's policy out: leave "+
			"that name out",
		"Remove that name from the ResourceQuota's `spec.hard`.")
)
