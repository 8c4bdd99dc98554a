package refusal

// A Cluster API object would use cloud credentials that are not meant for its tenant.
var (
	CloudIdentityRequired = Define("CloudIdentityRequired",
		"{field} is required in a tenant's namespace: without it the controller would use its own credentials",
		"Set that field.")
	CloudIdentityForbidden = Define("CloudIdentityForbidden",
		`namespace "{namespace}" may not use the identity "{identity}": use an identity that belongs to your `+
			"tenant or the operator, and that allows this namespace",
		"Name an identity that exists and allows the namespace.")
	CloudIdentityNamesFiles = Define("CloudIdentityNamesFiles",
		"a tenant's identity cannot name files in the controller's container: put the credential in a Secret",
		"Remove the path, and set `spec.clientSecret`.")
	CloudIdentityType = Define("CloudIdentityType",
		"spec.type of a tenant's identity must be one of {types}: the others use the controller's own "+
			"credentials",
		"Use one of those types.")
	CloudIdentityIncomplete = Define("CloudIdentityIncomplete",
		"an identity of type {type} needs clientID, tenantID and clientSecret",
		"Set all three fields.")
	CloudSecretOutsideTenant = Define("CloudSecretOutsideTenant",
		`spec.clientSecret.namespace must be a namespace of tenant "{tenant}"`,
		"Put the Secret in one of your tenant's namespaces.")
	CloudKindUnknown = Define("CloudKindUnknown",
		"tenantgate cannot tell whose cloud credentials {resource} use: if their controller has none of its "+
			"own, the cluster's operator can annotate their CRD tenantgate.io/cloud-identity=unchecked",
		"The operator checks the provider's controller, and annotates the CRD.")
	VSphereVMForbidden = Define("VSphereVMForbidden",
		"a tenant cannot write a VSphereVM, for which the controller would use its own credentials: write a "+
			"VSphereMachine",
		"Write a VSphereMachine. The provider creates the VSphereVM.")
)
