package subjectaccessreview

import "github.com/tenantgate/tenantgate/policies/tenancy"

// byDeployer lets a service account that is bound to admin patch its namespace, as Helm 4 does for --create-namespace.
// Admission refuses any other change than Helm's.
func (r *request) byDeployer() *answer {
	if r.resource != namespaces || !r.verbIs("patch") {
		return nil
	}
	if grant, ok := r.view.DeploysIn(r.view.Caller, r.place); ok {
		return allowDeployer(grant)
	}
	return nil
}

func allowDeployer(grant tenancy.Grant) *answer {
	return allow("a service account that is bound to admin may create its namespace; admission checks it").by(grant)
}
