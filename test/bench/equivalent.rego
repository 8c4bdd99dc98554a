# What tenantgate decides in the generated world, by look-ups alone. It has none of the other steps, and gives no reasons.
package gate

tenant := input.spec.extra["tenantgate.io/tenant"][0]

request := input.spec.resourceAttributes

right := concat(" ", [request.verb, object.get(request, "group", ""), request.resource])

bound(namespace) if data.rights[data.bound[namespace][input.spec.user][_]][right]

bound(namespace) if data.rights[data.bound[namespace][input.spec.groups[_]][_]][right]

granted if data.owners[tenant][input.spec.user]

granted if data.owners[request.namespace][input.spec.user]

granted if bound(request.namespace)

granted if bound(concat("", ["tenant-", tenant]))

status := {"allowed": false, "denied": true} if {
	not data.spaces[request.namespace] == tenant
} else := {"allowed": true} if {
	granted
} else := {"allowed": false}

authorize := {"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "status": status}
