package refusal

// A TenantClass cannot be used or changed, or a tenant is frozen.
var (
	ClassMissing = Define("ClassMissing",
		`nothing can be written in tenant "{tenant}", because its class "{class}" does not exist: ask the `+
			"cluster's operator to create the TenantClass",
		"The operator creates the TenantClass, or changes the Tenant's `spec.class`.")
	ClassBroken = Define("ClassBroken",
		`nothing can be written in tenant "{tenant}", because its class "{class}" is misconfigured: ask the `+
			"cluster's operator to fix the TenantClass",
		"The operator reads the cause in the TenantClass's Ready condition, or runs `tenantgate doctor`.")
	ClassesUnreadable = Define("ClassesUnreadable",
		"tenantgate cannot read the TenantClasses, so it does not know the default class: set spec.class, or try "+
			"again later",
		"The operator runs `tenantgate doctor`, which says why the kind cannot be read.")
	TwoDefaultClasses = Define("TwoDefaultClasses",
		`the classes "{class}" and "{other}" cannot both be the default: remove the annotation `+
			"tenantgate.io/default-class from one of them",
		"Remove the annotation from the old default class first.")
	ClassInUse = Define("ClassInUse",
		`class "{class}" is in use by tenant "{tenant}": give its tenants another class first`,
		"Change `spec.class` of each Tenant that names the class, or delete those Tenants.")
	ClassDeleting = Define("ClassDeleting",
		`class "{class}" is being deleted: name another class`,
		"Name another class, or create this one again after it is gone.")
	ClassForbidden = Define("ClassForbidden",
		"only the cluster's operator can write TenantClasses",
		"Ask the operator.")
	OwnClassOnly = Define("OwnClassOnly",
		"you can read only your own tenant's class: its name is in the Tenant's spec.class",
		"Name the class. Only the operator can list or write TenantClasses.")
	SettingsEscalation = Define("SettingsEscalation",
		`changing {field} needs every right in all tenants, or the verb "escalate" on this object: ask an `+
			"administrator",
		"Ask an administrator. These fields make tenantgate write objects with its own rights, or give people access.")
	TenantReadOnly = Define("TenantReadOnly",
		`tenant "{tenant}" is read-only: ask the cluster's operator to end the freeze`,
		"The operator sets the Tenant's `spec.readOnly` to false.")
	DeletionPrevented = Define("DeletionPrevented",
		`tenant "{tenant}" has spec.preventDeletion: remove that field first`,
		"Set `spec.preventDeletion` to false, and then delete the Tenant.")
	MembersSuspended = Define("MembersSuspended",
		`tenant "{tenant}" is suspended because the tenant that its people sign in to is inactive or missing: ask `+
			"the cluster's operator",
		"The operator creates or resumes the tenant that `spec.membersFrom` names. That tenant cannot have "+
			"`membersFrom` itself.")
	ListByTeam = Define("ListByTeam",
		"you can list only your tenants' namespaces: kubectl get ns -l 'tenantgate.io/tenant in ({tenants})'",
		"Add the label selector.")
	NotInTeams = Define("NotInTeams",
		`namespace "{namespace}" is not in one of your tenants: list their namespaces with kubectl get ns -l `+
			"'tenantgate.io/tenant in ({tenants})'",
		"Use a namespace of one of your tenants, or ask an owner of the other tenant to add you.")
	NameOutsideTeams = Define("NameOutsideTeams",
		`the name "{namespace}" must start with the name of one of your tenants and a dash: {tenants}`,
		"Start the name with that of the tenant that the namespace is for.")
	DeployerOnly = Define("DeployerOnly",
		`a service account that is bound to admin can create namespace "{namespace}", but cannot change it or `+
			"set its owners: ask an owner",
		"Have an owner make the change, or bind the account to a Role that can patch namespaces.")
)
