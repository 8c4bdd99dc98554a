# METADATA
# description: Tenants cannot change workloads in production namespaces during a freeze.
# custom:
#   tenantgate:
#     target: authorization
#     match:
#       verbs: [create, update, patch, delete, deletecollection]
#       apiGroups: [apps, batch]
#       namespaceSelector: {matchLabels: {stage: production}}
#     parameters:
#       from: "2030-12-20T00:00:00Z"
#       until: "2031-01-06T00:00:00Z"
#       exempt: oncall
package change_freeze

deny contains sprintf("production is frozen until %s: ask the group %s", [input.parameters.until, input.parameters.exempt]) if {
	input.callerTenant.name != "system"
	time.now_ns() >= time.parse_rfc3339_ns(input.parameters.from)
	time.now_ns() < time.parse_rfc3339_ns(input.parameters.until)
	not input.parameters.exempt in input.review.groups
}
