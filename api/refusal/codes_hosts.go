package refusal

// A host of an Ingress or a Gateway API object cannot be given to the tenant.
var (
	HostTaken = Define("HostTaken",
		`the host "{host}" is not available, because it overlaps one that is in use outside tenant "{tenant}": `+
			"choose another",
		"Choose another host, or a narrower wildcard. The operator can find the object that uses the host.")
	WildcardTooWide = Define("WildcardTooWide",
		`the wildcard "{host}" is too wide: it needs at least two labels after the star, as in *.example.com`,
		"Use a narrower wildcard, or name each host.")
	TooManyHosts = Define("TooManyHosts",
		"one write can add {limit} hosts at most: add them in several steps",
		"Split the object, or add its hosts in several updates.")
	HostsBusy = defineTemporary("HostsBusy",
		"{cause}: try again shortly",
		"Wait, or add hosts more slowly. If it goes on, the operator checks that tenantgate has a leader, and can "+
			"list Ingresses and Gateway API objects.")
)
