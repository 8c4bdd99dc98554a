package refusal

// A write to a Namespace is refused.
var (
	NamespaceNeedsGrant = Define("NamespaceNeedsGrant",
		`creating a namespace needs an owner of tenant "{tenant}", or a RoleBinding in "{home}" that grants `+
			`"create namespaces"`,
		"An owner creates the namespace, or binds you in the home to a role that may create namespaces.")
	NamespaceNeedsGrantInTenant = Define("NamespaceNeedsGrantInTenant",
		`you may not create namespaces in tenant "{tenant}": ask one of its owners`,
		"Use the prefix of a tenant in which you may create namespaces.")
	NamespaceNameTaken = Define("NamespaceNameTaken",
		`the name "{namespace}" is not available: choose another`,
		"Choose another name. This one is reserved, or a tenant with a longer name has its prefix.")
	NamespaceNameOutsidePrefix = Define("NamespaceNameOutsidePrefix",
		`tenant "{tenant}" cannot use the name "{namespace}": `+namespaceAdvice,
		"Start the name with your tenant's name and a dash.")
	TenantLabelMissing = Define("TenantLabelMissing",
		`namespace "{namespace}" needs the label tenantgate.io/tenant={tenant}`,
		"Set that label, or leave it out so that tenantgate adds it.")
	TenantLabelChanged = Define("TenantLabelChanged",
		"the label tenantgate.io/tenant cannot be changed or removed: only the cluster's operator can move a "+
			"namespace",
		"Keep the label as it is.")
	TenantLabelInvalid = Define("TenantLabelInvalid",
		`namespace "{namespace}" cannot have the label tenantgate.io/tenant="{tenant}": {cause}`,
		"Remove the label, or use another namespace.")
	HomeProtected = Define("HomeProtected",
		`namespace "{namespace}" is the tenant's home, and is deleted only when the cluster's operator deletes `+
			"the Tenant",
		"Leave the home, its finalizers and its owner references as they are.")
	HomeMoved = Define("HomeMoved",
		`namespace "{namespace}" is the home of tenant "{tenant}": delete the Tenant instead`,
		"Keep the home's label. Deleting the Tenant deletes its home.")
	LabelProtected = Define("LabelProtected",
		operatorsLabel,
		"Leave the label as it is, or have the operator change it.")
	LabelSelectsSystemPolicy = Define("LabelSelectsSystemPolicy",
		operatorsLabel+", by which its policy picks namespaces",
		"Leave the label as it is, or have the operator change it.")
	LabelSelectsCloudIdentity = Define("LabelSelectsCloudIdentity",
		operatorsLabel+", by which a cloud identity picks its namespaces",
		"Leave the label as it is, or have the operator change it.")
	LabelSelectsTenantPolicy = Define("LabelSelectsTenantPolicy",
		`only an owner of tenant "{tenant}" can set, change or remove the label "{label}", by which its policy `+
			"picks namespaces",
		"Have an owner of the whole tenant change the label.")
	SelectorsUnknown = Define("SelectorsUnknown",
		"tenantgate cannot read which labels the operator's policy picks namespaces by: leave the label "+
			`"{label}" as it is, or ask the cluster's operator`,
		"The operator runs `tenantgate doctor`, which names the kind that cannot be read.")
	AnnotationProtected = Define("AnnotationProtected",
		`only the cluster's operator can set, change or remove the annotation "{annotation}"`,
		"Leave the annotation as it is, or have the operator change it.")
	PodSecurityTooLoose = Define("PodSecurityTooLoose",
		`the label pod-security.kubernetes.io/enforce must be "{level}" or stricter in tenant "{tenant}"`,
		"Use that level, or have the operator change the Tenant's `spec.podSecurity`.")
	PodSecurityVersionPinned = Define("PodSecurityVersionPinned",
		`the label pod-security.kubernetes.io/enforce-version must be "latest" or absent`,
		"Remove the label.")
	MoveNeedsClusterGrant = Define("MoveNeedsClusterGrant",
		"changing the label tenantgate.io/tenant needs a ClusterRoleBinding that lets you update namespaces: a "+
			"grant inside the namespace is not enough",
		"Have a cluster administrator move the namespace.")
	MoveKeepsForeignOwners = Define("MoveKeepsForeignOwners",
		`namespace "{namespace}" would keep owners from outside tenant "{tenant}": remove the annotation `+
			"tenantgate.io/owners in the same change",
		"Remove or rewrite the annotation in the update that changes the label.")
	ConfirmMove = Define("ConfirmMove",
		`this takes namespace "{namespace}", and all that is in it, from tenant "{tenant}"; its service `+
			"accounts, their tokens and its bindings go with it"+confirmWith+"{newTenant}",
		"Add the annotation in the update that changes the label.")
	ConfirmStale = Define("ConfirmStale",
		"the namespace's annotation tenantgate.io/confirm is left from an earlier move, and would confirm the "+
			"next move"+confirmWith+"{tenant}",
		"Remove the old annotation, or set it to the new tenant's name.")
	ConfirmPrefix = Define("ConfirmPrefix",
		`the name "{namespace}" is reserved for tenant "{tenant}", but the label tenantgate.io/tenant={tenant} `+
			"is missing"+confirmWith+"{newTenant}",
		"Add the label, choose another name, or confirm with the annotation.")
)
