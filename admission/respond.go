package admission

import (
	"errors"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/refusal"
)

// alreadyExists makes the response the 409 that the API server itself would give.
type alreadyExists struct{ *apierrors.StatusError }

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
	response.Result.Code, response.Result.Reason = http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable
	return response, err
}
