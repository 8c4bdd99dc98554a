package refusal

// A request on a Tenant, or a change of owners, is refused.
var (
	OwnTenantOnly = Define("OwnTenantOnly",
		"you can read only your own Tenant: kubectl get tenant {tenant}",
		"Name your own Tenant. `kubectl get organizations` lists those that you are part of.")
	OwnTenantOnlyUseCreate = Define("OwnTenantOnlyUseCreate",
		"you can read only your own Tenant: kubectl get tenant {tenant}; make a new one with kubectl create, "+
			"not apply",
		"Use `kubectl create`, because `kubectl apply` reads the Tenant first.")
	NotTenantOwner = Define("NotTenantOwner",
		`only an owner of tenant "{tenant}" can change it: see kubectl get tenant {tenant} -o yaml`,
		"Ask somebody in the Tenant's `spec.owners`.")
	TenantSettingChanged = Define("TenantSettingChanged",
		"owners can change only spec.owners: ask the cluster's operator for the other settings of tenant "+
			`"{tenant}"`,
		"Change only `spec.owners`.")
	TenantStatus = Define("TenantStatus",
		"only the cluster's operator can write a Tenant's status",
		"Leave the status to tenantgate's controller.")
	TenantDeletion = Define("TenantDeletion",
		"only the cluster's operator can delete this Tenant",
		"The operator deletes the Tenant. Owners can delete only a self-service Tenant.")
	TenantNotEmpty = Define("TenantNotEmpty",
		`tenant "{tenant}" still has projects, such as "{namespace}": delete them first`,
		"Delete each of the tenant's namespaces except its home.")
	SelfServiceOff = Define("SelfServiceOff",
		"only the cluster's operator can create or delete a Tenant",
		"The operator creates the Tenant, or turns self-service on.")
	SelfServiceNeedsPerson = Define("SelfServiceNeedsPerson",
		"only a person can create a Tenant: sign in as one, not as a service account or with an application "+
			"credential",
		"Sign in with your own credential.")
	SelfServiceSettings = Define("SelfServiceSettings",
		"a new Tenant can have only a name and spec.owners: the cluster's operator chooses the rest",
		"Remove the other fields, labels and annotations.")
	SelfServiceNotOwner = Define("SelfServiceNotOwner",
		"you must be among the owners of a Tenant that you create: add yourself, or leave spec.owners out",
		"Leave `spec.owners` out, so that tenantgate makes you the owner.")
	SelfServicePrefix = Define("SelfServicePrefix",
		`the name of a Tenant that you create must start with "{prefix}"`,
		"Start the name with that prefix.")
	SelfServiceLimit = Define("SelfServiceLimit",
		"you have created {limit} Tenants, which is the limit: delete one, or ask the cluster's operator",
		"Delete a Tenant that you created, or have the operator raise the limit.")
	TenantNameTaken = Define("TenantNameTaken",
		`the name "{tenant}" is not available: choose another, which does not start with a tenant's name and a `+
			"dash",
		"Choose another name.")
	ConfirmTenantName = Define("ConfirmTenantName",
		"{risk}"+confirmWith+"{tenant}",
		"The new Tenant would take over names or grants that exist already. Choose another name, or confirm "+
			"with the annotation.")
	CreatorChanged = Define("CreatorChanged",
		"spec.creator cannot be added or changed: every binding in the tenant would name other people",
		"Leave `spec.creator` as it is.")
	IdentityTaken = Define("IdentityTaken",
		`spec.identities[{index}]: tenant "{tenant}" already lists this identity: remove it there first`,
		"Remove the identity from the other Tenant first.")
	LastTenantOwner = Define("LastTenantOwner",
		`tenant "{tenant}" would have no owner: add another before the last one leaves`,
		"Add another owner first. A new owner from another tenant counts from the next update on.")
	ConfirmLastOwner = Define("ConfirmLastOwner",
		"this removes the tenant's last owner"+confirmWith+"{tenant}",
		"Keep an owner, or confirm with the annotation.")
	LastNamespaceOwner = Define("LastNamespaceOwner",
		`namespace "{namespace}" would have no owner: add another before the last one leaves`,
		"Add another owner first, or have an owner of the tenant make the change.")
	NotNamespaceOwner = Define("NotNamespaceOwner",
		`only an owner of namespace "{namespace}" or of its tenant can change its owners: ask one of them`,
		"Ask an owner. `kubectl get project` shows who they are.")
	NamespaceOwnerEscalation = Define("NamespaceOwnerEscalation",
		`only somebody who may do everything in namespace "{namespace}" can change its owners: ask one of them`,
		"Ask an owner or a cluster administrator.")
	TenantOwnerEscalation = Define("TenantOwnerEscalation",
		`adding an owner needs every right in tenant "{tenant}", or the verb "escalate" on it: ask an owner or `+
			"an administrator",
		"Ask an owner, or get the verb `escalate` on the Tenant.")
	OwnerListInvalid = Define("OwnerListInvalid",
		"annotation tenantgate.io/owners: {cause}",
		"Correct the list, or edit it with `tenantgate owner`.")
	OwnerListTooLong = Define("OwnerListTooLong",
		"a list of owners can take {kibibytes} KiB at most: name a group instead of its members",
		"Name a group as the owner.")
)
