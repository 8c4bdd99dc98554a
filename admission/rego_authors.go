package admission

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/policies/rego"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// regoAuthors refuses a RegoPolicy from somebody who may not write Rego, and then one that does not compile.
func regoAuthors(r *request) error {
	if r.resource != regoPolicies || r.SubResource != "" {
		return nil
	}
	if err := r.mayWriteRego(); err != nil || r.deletes() {
		return err
	}
	c, err := decodeOurs[v1alpha1.RegoPolicy, v1alpha1.RegoPolicySpec](r)
	if err != nil || r.updates() && equality.Semantic.DeepEqual(c.old.Spec, c.new.Spec) {
		return err
	}
	if err := r.inHome("a RegoPolicy"); err != nil {
		return err
	}
	c.new.Namespace = r.namespace
	if errs := c.new.Validate(); len(errs) > 0 {
		return invalid(errs)
	}
	if r.creates() && r.namespace != v1alpha1.SystemHome &&
		r.view.Rego().Count(r.namespace) >= v1alpha1.MaxRegoPolicies {
		return refuse("a tenant can have %d RegoPolicies: join some, or delete one", v1alpha1.MaxRegoPolicies)
	}
	report := rego.Check(r.ctx, r.source, &c.new, r.options.Inventory)
	if report.Fault != nil && report.Fault.RetryAfter > 0 {
		return retryShortly("%v", report.Fault)
	}
	if report.Fault != nil {
		return refuse("the policy does not compile: %v", report.Fault)
	}
	// A policy that was stored with its defect can still be switched off, or have its match changed.
	if report.Defect != nil && !slices.Equal(c.old.Spec.Modules, c.new.Spec.Modules) {
		return refuse("the policy cannot work: %v", report.Defect)
	}
	r.warnings = append(r.warnings, report.Notes()...)
	r.warnOfIgnored(&c.new)
	return nil
}

func (r *request) mayWriteRego() error {
	if r.namespace == v1alpha1.SystemHome {
		// It can allow anything in any tenant, and runs in our own process.
		author := r.lastingAuthorIn(tenancy.Place{})
		if r.isMaster() || r.view.Caller.IsSystem() &&
			(author.holds(everything) ||
				author.holds(rbac.Right{
					Verb: "escalate", APIGroup: regoPolicies.Group, Resource: regoPolicies.Resource,
				})) {
			return nil
		}
		return refuse(`the system's Rego can allow anything, so writing it needs every right across the cluster, ` +
			`or the verb "escalate" on regopolicies`)
	}
	if _, owns := r.view.Owns(r.view.Caller, r.place.Tenant); !owns && !r.view.Caller.IsSystem() {
		return refuse("only an owner of the tenant can write or delete its RegoPolicies: ask one of them")
	}
	return nil
}
