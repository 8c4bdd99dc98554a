package admission

import (
	"cmp"
	"errors"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tenantgate/tenantgate/api/refusal"
)

// alreadyExists makes the response the 409 that the API server itself would give.
type alreadyExists struct{ *apierrors.StatusError }

// refuse returns a refusal from package tenancy. It refuses even if that is nil, which would otherwise admit the write.
func refuse(cause error) error {
	return cmp.Or(cause, errors.New("a refusal has no cause"))
}

// codeOf returns the code that the caller is given for a guard's result, or nil.
func codeOf(result error) *refusal.Code {
	if refused, ok := errors.AsType[*refusal.Refusal](result); ok {
		return refused.Code
	}
	if _, exists := errors.AsType[alreadyExists](result); result != nil && !exists {
		return refusal.Undecided
	}
	return nil
}

// respond turns a guard's result into a response. It returns the error again if that is not a refusal, so that the
// error is logged. The caller is told only that tenantgate could not decide.
func respond(review *admissionv1.AdmissionRequest, err error) (*admissionv1.AdmissionResponse, error) {
	response := &admissionv1.AdmissionResponse{UID: review.UID, Allowed: err == nil}
	if err == nil {
		return response, nil
	}
	if exists, ok := errors.AsType[alreadyExists](err); ok {
		response.Result = &exists.ErrStatus
		return response, nil
	}
	if refused, ok := errors.AsType[*refusal.Refusal](err); ok {
		response.Result = refused.Status()
		return response, nil
	}
	response.Result = refusal.Undecided.With().Status()
	return response, err
}
