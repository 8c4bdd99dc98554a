package refusal

// A write to a tenant's own CRD or PersistentVolume is refused.
var (
	NoOwnCRDs = Define("NoOwnCRDs",
		`tenant "{tenant}" cannot have CRDs of its own: ask the cluster's operator for `+
			"spec.allow.customResourceDefinitions",
		"The operator sets that number in the Tenant or its class, or installs the CRD and opens it to tenants.")
	NoOwnVolumes = Define("NoOwnVolumes",
		`tenant "{tenant}" cannot have PersistentVolumes of its own: use a PersistentVolumeClaim with a storage class`+
			changeAllow+"volumeSources",
		"The operator lists the tenant's storage in the Tenant or its class.")
	OwnObjectsUnchecked = Define("OwnObjectsUnchecked",
		"tenants cannot write cluster-scoped objects while tenantgate's admission webhook is not asked about them: "+
			`ask the cluster's operator to apply "tenantgate manifests" again`,
		"The operator applies the current manifests, which add the webhooks for tenants' own objects.")
	OwnObjectNeedsGrant = Define("OwnObjectNeedsGrant",
		`creating {resource} needs an owner of tenant "{tenant}", or a RoleBinding in "{home}" that grants it`,
		"An owner creates the object, or binds you in the home to a role that may.")
	NameNotOwn = Define("NameNotOwn",
		`{resource} "{name}" would not be your tenant's own: create it through the gateway under its plain name, `+
			`to which the gateway adds ".{tenant}.t.tenantgate.io"`,
		"Use the gateway. If you work in several tenants, use the address `/tenants/<name>` of the right one.")
	GroupReserved = Define("GroupReserved",
		`the API group "{group}" cannot be a tenant's own: use a domain name that is neither Kubernetes' nor `+
			"tenantgate's",
		"Choose another group, such as example.com.")
	ConversionWebhook = Define("ConversionWebhook",
		"a tenant's CRD cannot have a conversion webhook, because a broken one stops garbage collection in the whole "+
			"cluster: set spec.conversion.strategy to None",
		"Serve one version, or versions with the same schema.")
	AliasesInSpec = Define("AliasesInSpec",
		"the short names and categories of a tenant's CRD would take effect in everybody's kubectl: send them through "+
			"the gateway in a whole object or a merge patch, so that it can keep them aside",
		"Use `kubectl apply` through the gateway.")
	HidesShortName = Define("HidesShortName",
		`"{name}" is the short name of one of the cluster's resources, which this CRD would hide in everybody's `+
			"kubectl: choose another plural, singular and kind",
		"Rename the resource.")
	VolumeOfAnotherTenant = Define(
		"VolumeOfAnotherTenant",
		"this claim cannot be bound to another tenant's own PersistentVolume: give the claim another name",
		"A volume was reserved for a claim of this name before the namespace was this tenant's. "+
			"The operator deletes it.",
	)
	AliasesInvalid = Define("AliasesInvalid",
		"a CRD can have {limit} short names and as many categories, each of lower-case letters, digits and '-'",
		"Correct `spec.names`.")
	TooManyVersions = Define("TooManyVersions",
		"a tenant's CRD can have {limit} versions at most: remove the old ones",
		"Remove versions from `spec.versions`.")
	ClusterHasTooManyCRDs = Define("ClusterHasTooManyCRDs",
		"the cluster has as many CRDs as its operator allows: delete one of yours, or ask the cluster's operator",
		"The operator deletes unused CRDs, or raises `policy.maxCRDs`.")
	VolumeSourceNotAllowed = Define("VolumeSourceNotAllowed",
		`a PersistentVolume of tenant "{tenant}" can use only {sources}: use that`+changeAllow+"volumeSources",
		`Use one of those sources. A path or a handle cannot have "..".`)
	VolumeMountOptions = Define("VolumeMountOptions",
		"a tenant's PersistentVolume cannot have mountOptions, which can name another server: leave them out",
		"The operator creates a volume that needs mount options.")
	VolumeNotRetained = Define("VolumeNotRetained",
		"a tenant's PersistentVolume must have the persistentVolumeReclaimPolicy Retain",
		"Set that policy, or leave the field out.")
	VolumeNeedsClaimRef = Define("VolumeNeedsClaimRef",
		`a PersistentVolume of tenant "{tenant}" must be reserved, or any tenant could claim it: set spec.claimRef to `+
			"the namespace and the name of one of the tenant's claims",
		"Set `spec.claimRef`. The claim need not exist yet.")
	VolumeSecretOutside = Define("VolumeSecretOutside",
		`a PersistentVolume of tenant "{tenant}" can name only Secrets in that tenant's existing namespaces`,
		"Put the Secret into one of the tenant's namespaces.")
	ExtendsTheAPIServer = Define("ExtendsTheAPIServer",
		"tenants cannot write {resource}, because they take part in every tenant's requests: leave them out, such as "+
			"by turning off the chart's webhooks, or use a RegoPolicy",
		"Most operators have a chart value that turns their webhooks off. A RegoPolicy can validate objects.")
	ChosenNameInvalid = Define("ChosenNameInvalid",
		`the name "{name}" is not available: choose another, of at most 63 lower-case letters, digits and '-'`,
		"Choose another value for the label `tenantgate.io/name`.")
)
