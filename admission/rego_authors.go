package admission

import (
	"slices"
	"strconv"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/policies/rego"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// regoAuthors refuses a RegoPolicy from somebody who may not write Rego, and then one that does not compile.
func regoAuthors(r *request) error {
	if r.SubResource != "" {
		return nil
	}
	if err := r.mayWriteRego(); err != nil || r.deletes() {
		return err
	}
	return ifSpecChanges(r, compiles)
}

func compiles(r *request, c change[*v1alpha1.RegoPolicy]) error {
	if r.creates() && r.namespace != v1alpha1.SystemHome &&
		r.view.Rego().Count(r.namespace) >= v1alpha1.MaxRegoPolicies {
		return refusal.TooManyRegoPolicies.With(strconv.Itoa(v1alpha1.MaxRegoPolicies))
	}
	report := rego.Check(r.ctx, r.source, c.new, r.options.Inventory)
	if report.Fault != nil && report.Fault.RetryAfter > 0 {
		return refusal.RegoBusy.With(report.Fault.Error())
	}
	if report.Fault != nil {
		return refusal.RegoDoesNotCompile.With(report.Fault.Error())
	}
	// A policy that was stored with its defect can still be switched off, or have its match changed.
	if report.Defect != nil && !slices.Equal(c.old.Spec.Modules, c.new.Spec.Modules) {
		return refusal.RegoCannotWork.With(report.Defect.Error())
	}
	r.warnings = append(r.warnings, report.Notes()...)
	r.warnOfIgnored(c.new)
	return nil
}

func (r *request) mayWriteRego() error {
	if r.namespace == v1alpha1.SystemHome {
		// The system's Rego can allow anything in any tenant, and it runs in tenantgate's own process.
		author := r.lastingAuthorIn(tenancy.Place{})
		escalate := rbac.Right{Verb: "escalate", APIGroup: regoPolicies.Group, Resource: regoPolicies.Resource}
		if r.isMaster() || r.view.Caller.IsSystem() && (author.holds(everything) || author.holds(escalate)) {
			return nil
		}
		return refusal.SystemRegoForbidden.With()
	}
	if !r.view.Caller.IsSystem() && !r.ownsTenant(&r.view, r.place.Tenant) {
		return refusal.RegoNeedsOwner.With()
	}
	return nil
}
