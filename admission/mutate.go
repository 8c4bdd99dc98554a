package admission

import (
	"context"
	"encoding/json"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
)

// Mutate runs the plugins' mutations, which mostly fill in defaults. It leaves it to Validate to judge the result.
// There is always a response; if there is also an error, the response refuses.
func (a *Admitter) Mutate(
	ctx context.Context, review *admissionv1.AdmissionRequest,
) (*admissionv1.AdmissionResponse, error) {
	r, err := a.newRequest(ctx, review)
	if err != nil {
		return respond(review, err)
	}
	fills, err := r.runMutations()
	r.view.Record(ctx, r.place).Code = codeOf(err)
	if err != nil {
		return respond(review, err)
	} else if len(fills.operations) == 0 {
		return &admissionv1.AdmissionResponse{UID: review.UID, Allowed: true, Warnings: fills.warnings}, nil
	}
	encoded, err := json.Marshal(fills.operations)
	if err != nil {
		return respond(review, err)
	}
	return &admissionv1.AdmissionResponse{
		UID: review.UID, Allowed: true, Patch: encoded, PatchType: new(admissionv1.PatchTypeJSONPatch),
		Warnings: fills.warnings,
	}, nil
}

// runMutations gives each mutation the original object, so no mutation may replace a path that another one changes.
func (r *request) runMutations() (fills patch, err error) {
	if r.SubResource != "" {
		return fills, nil
	}
	for i := range plugins {
		for _, mutation := range plugins[i].mutations {
			if mutation.resource != r.resource || !slices.Contains(mutation.operations, r.Operation) {
				continue
			}
			if err := mutation.mutate(r, &fills); err != nil {
				return fills, err
			}
		}
	}
	return fills, nil
}
