package rego

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// systemTimeout limits the total time of the system's policies for one review.
const systemTimeout = time.Second

// Finding is a policy's denial, or its failure to decide.
type Finding struct {
	Policy  *Policy
	Message string
	// Fault is set for a failure. Show a system policy's fault only to the operator, because it may quote any data.
	Fault error
}

func (f Finding) String() string {
	return fmt.Sprintf("policy %q: %s", f.Policy.Namespace+"/"+f.Policy.Name, f.Message)
}

// Verdict collects the results of all policies that match a review.
type Verdict struct {
	Findings []Finding
	// AllowedBy is an enforcing policy whose allow is true, if any.
	AllowedBy *Policy
}

// Of returns the findings of the policies with that enforcement.
func (v *Verdict) Of(enforcement v1alpha1.Enforcement) (findings []Finding) {
	for _, finding := range v.Findings {
		if finding.Policy.Enforcement == enforcement {
			findings = append(findings, finding)
		}
	}
	return findings
}

// Unenforced returns the findings of the policies that only warn or audit.
func (v *Verdict) Unenforced() []Finding { return append(v.Of(v1alpha1.Warn), v.Of(v1alpha1.Audit)...) }

// SystemFault returns the failures of the system's policies, for the log.
func (v *Verdict) SystemFault() (err error) {
	for _, finding := range v.Findings {
		if finding.Fault != nil && !finding.Policy.program.Restricted {
			err = errors.Join(err, fmt.Errorf("policy %q: %w", finding.Policy.Name, finding.Fault))
		}
	}
	return err
}

// Summary joins the first few findings.
func Summary(findings []Finding) string {
	const shown = 5
	text := findings[0].String()
	for _, finding := range findings[1:min(len(findings), shown)] {
		text += "; " + finding.String()
	}
	if len(findings) > shown {
		text += fmt.Sprintf("; and %d more", len(findings)-shown)
	}
	return text
}

func (v *Verdict) add(policy *Policy, outcome Outcome) {
	switch {
	case outcome.Fault != nil && outcome.Fault.RetryAfter > 0:
		v.Findings = append(v.Findings, Finding{policy, outcome.Fault.Cause, outcome.Fault})
	case outcome.Fault != nil && policy.program.Restricted:
		v.Findings = append(v.Findings, Finding{
			policy, fmt.Sprintf("it failed: %v: try again, or ask an owner to fix it", outcome.Fault), outcome.Fault,
		})
	case outcome.Fault != nil:
		v.Findings = append(v.Findings, Finding{
			policy, "it failed: ask the cluster's operator to read tenantgate's log", outcome.Fault,
		})
	case outcome.Allow && policy.program.MayAllow && policy.Enforcement == v1alpha1.Enforce && v.AllowedBy == nil:
		v.AllowedBy = policy
	}
	for _, message := range outcome.Denials {
		v.Findings = append(v.Findings, Finding{Policy: policy, Message: message})
	}
}

// byEnforcement returns the enforced policies first and all others second. The enforced ones run first or in a job of
// their own, so that a policy that only warns or audits cannot use up their time.
func byEnforcement(policies []*Policy) (groups [2][]*Policy) {
	for _, policy := range policies {
		if policy.Enforcement == v1alpha1.Enforce {
			groups[0] = append(groups[0], policy)
		} else {
			groups[1] = append(groups[1], policy)
		}
	}
	return groups
}

// Run evaluates the system's policies in this process, and adds their results.
func (v *Verdict) Run(ctx context.Context, policies []*Policy, review *Review, inventory Inventory) {
	if len(policies) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, systemTimeout)
	defer cancel()
	encoded, encodeErr := review.encode(review.Caller)
	shared, parseErr := parseInput(encoded)
	groups := byEnforcement(policies)
	for _, policy := range slices.Concat(groups[:]...) {
		parameters, err := policy.parameters()
		if policy.program.Restricted {
			err = errors.New("a tenant's policy runs only in a sandbox")
		}
		err = errors.Join(policy.fault, review.Unknown.faultFor(policy.program), encodeErr, parseErr, err)
		if err != nil {
			v.add(policy, failure(err))
			continue
		}
		input := withParameters(shared, parameters)
		outcome := policy.program.run(ctx, input, inventory, inventory.Unreadable(), review.Now)
		// A request without a name matches a policy for any one name. That policy may deny it, but must not allow it.
		outcome.Allow = outcome.Allow && review.Unknown == Unknown{} &&
			(policy.matcher.Name == "" || review.Access.GetName() != "")
		v.add(policy, outcome)
	}
}

// RunIn evaluates the target tenant's policies in the sandbox, and adds their results. It calls inventory only if a
// policy reads data.inventory.
func (v *Verdict) RunIn(
	ctx context.Context, sandbox Sandbox, policies []*Policy, review *Review, inventory func() []*Item,
) {
	if len(policies) == 0 {
		return
	}
	// A policy needs the name of a guest's tenant. That tenant's labels are private, so leave them out.
	caller := review.Caller
	if caller.Name != review.Target.Name {
		caller = &Tenant{Name: caller.Name}
	}
	input, err := review.encode(caller)
	if len(policies) > v1alpha1.MaxRegoPolicies {
		err = fmt.Errorf("the tenant has more than %d policies", v1alpha1.MaxRegoPolicies)
	}
	for i, group := range byEnforcement(policies) {
		job := &Job{Input: input, Now: review.Now, Unenforced: i > 0, Unreadable: review.UnreadableKinds}
		var sent []*Policy
		for _, policy := range group {
			if fault := errors.Join(err, policy.fault, review.Unknown.faultFor(policy.program)); fault != nil {
				v.add(policy, failure(fault))
				continue
			}
			if policy.program.readsInventory && job.Inventory == nil {
				job.Inventory = inventory()
			}
			sent, job.Tasks = append(sent, policy), append(job.Tasks, Task{policy.program.Code, policy.rawParameters})
		}
		for i, outcome := range job.runIn(ctx, sandbox, review.Target.Name) {
			v.add(sent[i], outcome)
		}
	}
}
