package subjectaccessreview

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizer"
)

// escalatingWrite recognises the "bind" and "escalate" checks. The API server makes them while a Role or a RoleBinding
// is written, to learn whether the caller may skip RBAC's escalation check. It returns the resource being written.
func (r *request) escalatingWrite() (schema.GroupResource, bool) {
	switch {
	case r.verbIs("bind") && (r.resource == roles || r.resource == clusterRoles):
		return roleBindings, true
	case r.verbIs("escalate") && r.resource == roles:
		return roles, true
	}
	return schema.GroupResource{}, false
}

// leftToAdmission allows those checks for any caller that may make the write. RBAC's escalation check cannot see our
// grants, so the escalation guard replaces it. That guard runs only in tenants' namespaces.
func (r *request) leftToAdmission() *answer {
	written, ok := r.escalatingWrite()
	if !ok || !r.place.IsTenantNamespace() || !r.view.AdmissionActive() {
		return nil
	}
	for _, verb := range []string{"create", "update", "patch"} {
		write := &authorizer.AttributesRecord{
			ResourceRequest: true, Verb: verb, APIGroup: written.Group, Resource: written.Resource,
		}
		if written == roles {
			write.Name = r.GetName()
		}
		if grant, ok := r.granted(write); ok {
			return allow("allowed to whoever may write " + written.Resource +
				" here; admission checks what they grant").by(grant)
		}
	}
	return nil
}
