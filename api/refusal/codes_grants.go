package refusal

// No grant covers the request, or a ceiling or a policy forbids it.
var (
	NotInTenant = Define("NotInTenant",
		`namespace "{namespace}" is not in tenant "{tenant}": `+namespaceAdvice,
		"Use one of your tenant's namespaces. The message is the same for a missing namespace and for another "+
			"tenant's.")
	NamespaceMissing = Define("NamespaceMissing",
		`namespace "{namespace}" does not exist in tenant "{tenant}": `+namespaceAdvice,
		"Create the namespace, or correct its name.")
	ClusterWide = Define("ClusterWide",
		`tenant "{tenant}" cannot act on the whole cluster or across all namespaces: `+namespaceAdvice,
		"Name a namespace with `-n`. To list namespaces, select them by the tenant label.")
	ClusterPath = Define("ClusterPath",
		`this path belongs to the cluster, not to tenant "{tenant}": ask the cluster's operator`,
		"Only system callers can read paths such as `/metrics`.")
	NoGrant = Define("NoGrant",
		`you hold no grant for this in tenant "{tenant}": ask an owner for a RoleBinding; a RoleBinding in `+
			`"{home}" applies in all of the tenant's namespaces`,
		"An owner creates a RoleBinding for you, in the namespace or in the tenant's home.")
	NoSystemGrant = Define("NoSystemGrant",
		"no grant covers this system caller's request",
		"tenantgate has no opinion, so the cluster's RBAC decides. Create a RoleBinding or a "+
			"ClusterRoleBinding.")
	ShareTooNarrow = Define("ShareTooNarrow",
		`what is shared with you in namespace "{namespace}" does not cover this: ask whoever shared it`,
		"An owner of the other tenant adds a rule to its AccessPolicy.")
	DelegatedRolesTooFew = Define("DelegatedRolesTooFew",
		"an application credential or a trust holds only its own Keystone roles, and they do not cover this: "+
			"use one with more roles",
		"Create an application credential with more roles. RoleBindings do not apply to one.")
	OutOfScope = Define("OutOfScope",
		"{role} does not reach here, because its annotation tenantgate.io/scope excludes this request: ask the "+
			"cluster's operator",
		"The operator widens the ClusterRole's scope annotation, or binds another ClusterRole.")
	AboveCeiling = Define("AboveCeiling",
		`this is above the ceiling of tenant "{tenant}", ClusterRole "{role}": ask the cluster's operator to `+
			"raise it",
		"The operator adds the rule to that ClusterRole, or changes the Tenant's `spec.ceiling`.")
	CeilingMissing = Define("CeilingMissing",
		`the ceiling of tenant "{tenant}", ClusterRole "{role}", does not exist: ask the cluster's operator to `+
			"create it",
		"The operator creates that ClusterRole, or changes the Tenant's `spec.ceiling`.")
	CeilingBroken = Define("CeilingBroken",
		`the ceiling of tenant "{tenant}", ClusterRole "{role}", is broken: ask the cluster's operator to fix `+
			"it",
		"The operator runs `tenantgate doctor`. Usually the cluster and a policy file both define the "+
			"ClusterRole.")
	DeniedByPolicy = Define("DeniedByPolicy",
		"{findings}",
		"The message names each RegoPolicy that denied the request or failed. Change the request, or ask the "+
			"policy's author.")
	Escalation = Define("Escalation",
		`this would grant "{right}" {where}, which you do not hold there: leave it out, or ask an owner`,
		"Remove the rule, or have somebody who holds that right write the object.")
	TooManyRights = Define("TooManyRights",
		"this grants too much to be compared with what you hold: split it, or ask an owner to write it",
		"Split the rules over several objects.")
	RoleMissing = Define("RoleMissing",
		`{kind} "{role}" does not exist, so nobody can tell what it will grant: create it first`,
		"Create the role before its binding.")
	RoleDefinedTwice = Define("RoleDefinedTwice",
		`{kind} "{role}" is defined twice, so nobody can tell what it will grant: ask the cluster's operator`,
		"The operator removes the role from the cluster or from the policy files.")
)
