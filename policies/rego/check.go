package rego

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// Report is what can be told of a policy's code without running it.
type Report struct {
	// Fault is why it does not compile.
	Fault *Fault
	// Defect is why it cannot do what it says, although it compiles. A new policy is refused for it.
	Defect *Fault
	// Warnings are about parts that have no effect.
	Warnings []*Fault
}

// Notes returns the defect and the warnings as text.
func (r Report) Notes() (notes []string) {
	for _, note := range append([]*Fault{r.Defect}, r.Warnings...) {
		if note != nil {
			notes = append(notes, note.Error())
		}
	}
	return notes
}

// Check compiles a policy, a tenant's in the sandbox, and looks for what would deny nothing or always fail.
func Check(
	ctx context.Context, sandbox Sandbox, policy *v1alpha1.RegoPolicy, inventory []schema.GroupVersionKind,
) Report {
	outcome := compileIn(ctx, sandbox, strings.TrimPrefix(policy.Namespace, v1alpha1.HomePrefix), CodeOf(policy))
	if outcome.Flaws == nil {
		return Report{Fault: outcome.Fault}
	}
	report := Report{Defect: outcome.Flaws.Defect, Warnings: outcome.Flaws.Warnings}
	for _, kind := range slices.Sorted(maps.Keys(outcome.Flaws.InventoryReads)) {
		if !slices.ContainsFunc(inventory, func(has schema.GroupVersionKind) bool {
			return kind == anyKind || kind == has.Kind
		}) {
			report.Warnings = append(report.Warnings, outcome.Flaws.InventoryReads[kind])
		}
	}
	for _, operation := range slices.Sorted(maps.Keys(outcome.Flaws.Operations)) {
		warning := outcome.Flaws.Operations[operation]
		if operation == "CONNECT" {
			warning.Cause = "admission is never asked about the operation CONNECT: use the target authorization"
		} else if listed(newMatcher(policy.Spec.Match).Operations, operation) {
			continue
		}
		report.Warnings = append(report.Warnings, warning)
	}
	return report
}
