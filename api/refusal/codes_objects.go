package refusal

// An object cannot be read or is invalid, or the caller may not write policy.
var (
	ObjectMissing = Define("ObjectMissing",
		"the review lacks an object that its operation needs",
		"Send `object` and `oldObject` as the API server does.")
	ObjectUnreadable = Define("ObjectUnreadable",
		"the object cannot be read: {cause}",
		"Correct the field that the message names.")
	ObjectInvalid = Define("ObjectInvalid",
		"{cause}",
		"Correct the fields that the message names.")
	DefinedInFile = Define("DefinedInFile",
		`a file in tenantgate's policy directory already defines {kind} "{name}": change it there, or remove `+
			"it there first",
		"The operator changes or removes the object in the policy directory.")
	NotInHome = Define("NotInHome",
		`{kind} belongs in a home, such as "{home}"`,
		"Create the object in your tenant's home.")
	ProviderForbidden = Define("ProviderForbidden",
		"only the cluster's operator can write IdentityProviders",
		"The operator writes the IdentityProvider.")
	ProviderClash = Define("ProviderClash",
		"{cause}",
		"Two IdentityProviders would accept the same tokens. Give one of them a `tokenPrefix`.")
	RegoNeedsOwner = Define("RegoNeedsOwner",
		"only an owner of the tenant can write or delete its RegoPolicies: ask one of them",
		"Ask an owner of the tenant.")
	SystemRegoForbidden = Define("SystemRegoForbidden",
		"the system's Rego can allow anything, so writing it needs every right across the cluster, or the verb "+
			`"escalate" on regopolicies`,
		"Ask a cluster administrator.")
	RegoDoesNotCompile = Define("RegoDoesNotCompile",
		"the policy does not compile: {cause}",
		"Correct the line that the message names.")
	RegoCannotWork = Define("RegoCannotWork",
		"the policy cannot work: {cause}",
		"Correct the regular expression or the input field that the message names.")
)
