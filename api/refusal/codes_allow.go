package refusal

// An object uses something that the tenant's settings do not allow.
var (
	RegistryForbidden = Define("RegistryForbidden",
		`tenant "{tenant}" cannot run the image "{image}": its images must come from {allowed}`+changeAllow+
			"registries",
		"Push the image to a listed registry, or have the operator add its registry.")
	PullPolicyDiffers = Define("PullPolicyDiffers",
		`tenant "{tenant}" must pull the image "{image}" with the policy {policy}: set it for "{name}"; kubectl `+
			"debug has the flag --image-pull-policy",
		"Set the pull policy. tenantgate sets it only when a pod is created.")
	ClassNotAllowed = Define("ClassNotAllowed",
		`tenant "{tenant}" cannot use the {kind} "{class}": it may use {allowed}`+changeAllow+"{field}",
		"Name a listed class, or have the operator add this one.")
	ClassRequired = Define("ClassRequired",
		`tenant "{tenant}" must name a {kind}: it may use {allowed}`+changeAllow+"{field}",
		"Name a listed class. The operator can set a default class, or list `\"\"` to allow objects without one.")
	RuntimeClassMissing = Define("RuntimeClassMissing",
		`a pod of tenant "{tenant}" needs a runtime class: set runtimeClassName to "{class}"`,
		"Set the class. tenantgate normally fills it in, so the operator should check the mutating webhook.")
	HostForbidden = Define("HostForbidden",
		`tenant "{tenant}" cannot use the host "{host}": it may use {allowed}`+changeAllow+"hosts",
		"Use a host that matches a listed pattern, or have the operator add this one.")
	HostRequired = Define("HostRequired",
		`a rule without a host would get the requests for every host: tenant "{tenant}" may use {allowed}`,
		"Give each Ingress rule a `host`, and each route `hostnames`.")
	ServiceTypeForbidden = Define("ServiceTypeForbidden",
		`tenant "{tenant}" cannot use the Service type "{type}": it may use {allowed}`+changeAllow+"serviceTypes",
		"Use a listed type, or have the operator add this one.")
	LoadBalancerIPForbidden = Define("LoadBalancerIPForbidden",
		`tenant "{tenant}" cannot ask for the load balancer address "{address}": leave it out`+changeAllow+
			"loadBalancerIPs",
		"Let the load balancer choose the address, or have the operator allow this one.")
	ExternalNameOutsideTenant = Define("ExternalNameOutsideTenant",
		`the externalName "{name}" points into a namespace that is not in tenant "{tenant}": name a Service of `+
			"your own, or a host outside the cluster",
		"Connect to the other tenant's Service directly, so that its NetworkPolicies see who calls.")
	KeyFixed = Define("KeyFixed",
		`in tenant "{tenant}", the {kind} "{key}" must be "{value}", not "{actual}": leave it to tenantgate`,
		"Leave the key out of a new object, and keep it in an existing one. `spec.metadata` sets it.")
	KeyProtected = Define("KeyProtected",
		`in tenant "{tenant}", only the cluster's operator can set, change or remove the {kind} "{key}"`,
		"Leave the key as it is, or have the operator change `spec.metadata`.")
	CopyRefused = Define("CopyRefused",
		"the label tenantgate.io/copy cannot be used here: {cause}",
		"Put the label, with the value `true`, on a small Secret or ConfigMap in your tenant's home.")
)
