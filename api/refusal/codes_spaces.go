package refusal

// The gateway refuses a request under a tenant's own names.
var (
	SpaceUnknown = Define("SpaceUnknown",
		`you are part of no tenant or organization called "{name}": see kubectl get organizations at the gateway's `+
			"own address",
		"Correct the name after `/tenants/`, or ask one of that tenant's owners for access.")
	SpaceNeedsRealName = Define("SpaceNeedsRealName",
		`anybody can call an organization "{name}", so only its creator can use that name: use the real name of the `+
			"one that you mean, out of {tenants}",
		"Use the Tenant's real name. Check its owners first: anybody can name an organization and add you to it.")
	SystemHasNoSpace = Define("SystemHasNoSpace",
		"a system caller has no space of its own: use /tenants/<name>, or the gateway's own address",
		"Name a tenant with `tenantgate kubeconfig --tenant`.")
	AllTenantsIsForLists = Define("AllTenantsIsForLists",
		`"tenants/all" lets a system caller list or watch a resource across all namespaces: name one tenant instead`,
		"Use the tenant's name in place of `all`.")
	NotInSpace = Define("NotInSpace",
		"{resource} belong to the whole cluster, so this write is not possible in a tenant's space: leave it out, or "+
			"ask the cluster's operator",
		"The operator writes such objects at the gateway's own address, or at the API server.")
	NotShared = Define("NotShared",
		`you have no access to namespace "{namespace}" of tenant "{tenant}": ask one of its owners`,
		"An owner shares the namespace with an AccessPolicy.")
	DefaultMissing = Define("DefaultMissing",
		`the namespace "default" does not exist yet, and could not be created for you: {cause}`,
		"The first request of somebody who may create namespaces creates it.")
)
