package admission

import (
	"context"

	jsonpatch "github.com/evanphx/json-patch/v5"
	admissionv1 "k8s.io/api/admission/v1"
)

// Rehearse runs Mutate, applies its patch, and then runs Validate. Use it where no API server applies the patch.
func (a *Admitter) Rehearse(
	ctx context.Context, review *admissionv1.AdmissionRequest,
) (*admissionv1.AdmissionResponse, error) {
	mutated, err := a.Mutate(ctx, review)
	if !mutated.Allowed {
		return mutated, err
	}
	filled := *review
	if mutated.Patch != nil {
		patch, err := jsonpatch.DecodePatch(mutated.Patch)
		if err == nil {
			filled.Object.Raw, err = patch.Apply(review.Object.Raw)
		}
		if err != nil {
			return respond(review, err)
		}
	}
	response, err := a.Validate(ctx, &filled)
	response.Warnings = append(mutated.Warnings, response.Warnings...)
	return response, err
}
