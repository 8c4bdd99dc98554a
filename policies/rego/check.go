package rego

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// Report is the result of checking a policy's code without running it.
type Report struct {
	// Fault is why the code does not compile.
	Fault *Fault
	// Defect is why the code cannot work as written, although it compiles. Admission refuses a new policy with one.
	Defect *Fault
	// Warnings point to parts of the code that have no effect.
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

// Check compiles a policy and looks for code that would never deny or would always fail. A tenant's policy is compiled
// in the sandbox.
func Check(
	ctx context.Context, sandbox Sandbox, policy *v1alpha1.RegoPolicy, inventory []schema.GroupVersionKind,
) Report {
	outcome := compileIn(ctx, sandbox, strings.TrimPrefix(policy.Namespace, v1alpha1.HomePrefix), CodeOf(policy))
	if outcome.Flaws == nil {
		return Report{Fault: outcome.Fault}
	}
	report := Report{Defect: outcome.Flaws.Defect, Warnings: outcome.Flaws.Warnings}
	for _, kind := range slices.Sorted(maps.Keys(outcome.Flaws.InventoryReads)) {
		providesKind := func(watched schema.GroupVersionKind) bool { return kind == anyKind || kind == watched.Kind }
		if !slices.ContainsFunc(inventory, providesKind) {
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
