package admission

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/rego"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// regoDenials refuses what an enforcing policy denies or fails on.
func regoDenials(r *request) error {
	verdict, err := r.askRego()
	if err != nil {
		return err
	}
	r.regoFault = verdict.SystemFault()
	for _, finding := range verdict.Of(v1alpha1.Warn) {
		r.warnings = append(r.warnings, finding.String())
	}
	if unenforced := verdict.Unenforced(); len(unenforced) > 0 {
		r.annotate("not-enforced", rego.Summary(unenforced))
	}
	denials := verdict.Of(v1alpha1.Enforce)
	switch {
	case len(denials) == 0:
		return nil
	case slices.ContainsFunc(denials, isFinal):
		return refusal.DeniedByPolicy.With(rego.Summary(denials))
	}
	return refusal.RegoBusy.With(denials[0].Message)
}

// isFinal is false for a policy that was not run because its tenant has spent its share of time.
func isFinal(finding rego.Finding) bool {
	fault, failed := errors.AsType[*rego.Fault](finding.Fault)
	return !failed || fault.RetryAfter == 0
}

func (r *request) askRego() (rego.Verdict, error) {
	if r.view.Rego().IsEmpty() {
		return rego.Verdict{}, nil
	}
	place, withTenantPolicies := r.place, true
	switch {
	case r.resource == regoPolicies:
		exemptFromTenant, exemptFromSystem := r.exemptFromRego()
		if exemptFromSystem {
			return rego.Verdict{}, nil
		}
		withTenantPolicies = !exemptFromTenant
	case r.resource == namespaces:
		c, err := decode[corev1.Namespace](r)
		if err != nil {
			return rego.Verdict{}, err
		}
		object := &c.old
		if r.creates() {
			object = &c.new
		}
		// No tenant can keep the operator from moving or relabelling its namespaces.
		withTenantPolicies = !r.view.Caller.IsSystem() || r.auditing
		place = r.view.With(object).PlaceOf(object.Name)
	case r.namespace == "":
		place = tenancy.Cluster()
	// Tenant policies skip managed objects, except workloads and claims, whose labels a tenant can set.
	case r.view.Caller.IsSystem() && !slices.Contains(workloads, r.resource) && r.resource != claims &&
		isManaged(r.Object):
		withTenantPolicies = false
	}
	return r.view.Judge(r.ctx, r.source, &rego.Review{Admission: r.AdmissionRequest}, place, withTenantPolicies), nil
}
