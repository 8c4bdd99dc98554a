package subjectaccessreview

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizer"
)

// escalatingWrite returns the resource whose writing makes the API server ask
// this question: may the caller skip its own check against escalation?
func (r *request) escalatingWrite() (schema.GroupResource, bool) {
	switch {
	case r.verbIs("bind") && (r.resource == roles || r.resource == clusterRoles):
		return roleBindings, true
	case r.verbIs("escalate") && r.resource == roles:
		return roles, true
	}
	return schema.GroupResource{}, false
}

// leftToAdmission says yes to whoever may make that write. The API server's
// check cannot see our grants, so admission does it instead; and admission is
// asked only in tenants' namespaces.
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
		if grant, ok := r.view.Granted(r.view.Caller, r.place, write); ok {
			return allow("allowed to whoever may write " + written.Resource +
				" here; admission checks what they grant").by(grant)
		}
	}
	return nil
}
