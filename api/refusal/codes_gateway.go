package refusal

// The gateway refuses a request.
var (
	NoVisibleNamespace = Define("NoVisibleNamespace",
		`you may not {verb} "{resource}" in any namespace: ask an owner for a RoleBinding`,
		"An owner binds you to a role that allows this, in a namespace or in the tenant's home.")
	NoVisibleClaims = Define("NoVisibleClaims",
		"you see a volume if you may list its PersistentVolumeClaim, and you may list none: ask an owner for a "+
			"RoleBinding",
		"An owner binds you to a role that can list claims.")
	NoPublicGrant = Define("NoPublicGrant",
		"the cluster's RBAC does not allow this: ask the cluster's operator",
		"The operator applies the manifests again, which let everybody read the public classes and roles.")
	TooManyNamespaces = Define("TooManyNamespaces",
		"the gateway reads across {limit} namespaces at most, and you can reach more: name a namespace",
		"Read one namespace at a time.")
	TooManyStreams = defineTemporary("TooManyStreams",
		`tenant "{tenant}" has {limit} watches, shells and logs open at the gateway: close some`,
		"Close some streams, or spread the clients over more replicas of the gateway.")
	TooManySelectors = defineTemporary("TooManySelectors",
		`tenant "{tenant}" has {limit} watches across namespaces that cannot share a stream: use fewer different `+
			"selectors, or name a namespace",
		"Watch without a selector and filter in the client, or watch single namespaces.")
)
