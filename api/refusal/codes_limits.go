package refusal

// The tenant has reached a limit.
var (
	QuotaExceeded = Define("QuotaExceeded",
		`exceeded quota of tenant "{tenant}": {usage}; free some, or ask the cluster's operator for more`,
		"Delete or shrink something in any of the tenant's namespaces, or have the operator raise `spec.quota`.")
	HostQuotaExceeded = Define("HostQuotaExceeded",
		`exceeded quota of tenant "{tenant}": ask one of its owners`,
		"Ask an owner of that tenant. Guests are not shown its usage.")
	ResourceNotStated = Define("ResourceNotStated",
		`container "{container}" must set resources.{field}, which the quota of tenant "{tenant}" limits`,
		"Set that field. The operator can supply default requests in the Tenant's `spec.defaultRequests`.")
	SchedulersClaim = Define("SchedulersClaim",
		"only the scheduler can write a ResourceClaim that stands for a pod's extended resources: remove the "+
			"annotation {annotation}",
		"Remove the annotation.")
	TooManyRegoPolicies = Define("TooManyRegoPolicies",
		"a tenant can have {limit} RegoPolicies at most: merge some, or delete one",
		"Put several rules in one RegoPolicy.")
	TooManyRoleTemplates = Define("TooManyRoleTemplates",
		"a tenant can have {limit} RoleTemplates at most: delete one",
		"Delete a RoleTemplate.")
	InventoryFull = Define("InventoryFull",
		`tenant "{tenant}" can have {mebibytes} MiB of the kinds that policies compare, such as {kind}: delete `+
			"some",
		"Delete or shrink objects of the kinds in `data.inventory`.")
	QuotaBusy = defineTemporary("QuotaBusy",
		"{cause}: try again shortly",
		"The tenant's usage is still being counted. If it goes on, the operator checks that tenantgate has a "+
			"leader.")
	WriteRateExceeded = defineTemporary("WriteRateExceeded",
		`tenant "{tenant}" may make {limit} writes a second: slow down, or ask the cluster's operator for more`,
		"Slow down, or have the operator raise the Tenant's `spec.writesPerSecond`.")
	TooManyRequests = defineTemporary("TooManyRequests",
		`tenant "{tenant}" has too many requests under way: send fewer at once`,
		"Send fewer or smaller requests at once.")
	TimeShareSpent = defineTemporary("TimeShareSpent",
		`tenant "{tenant}" has spent its share of time for {work}, {share} a second: try again in {seconds} s, `+
			"or ask the cluster's operator to raise {field}",
		"Wait, or have the operator raise that field of the Tenant.")
	RegoBusy = defineTemporary("RegoBusy",
		"{cause}",
		"The tenant's Rego has spent its share of time. Wait, or make its policies cheaper.")
)
