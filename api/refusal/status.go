package refusal

import (
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The types of the causes in a Status.
const (
	// CodeCause has the name of the code as its message.
	CodeCause metav1.CauseType = "tenantgate.io/code"
	// ArgumentCause has the name of an argument as its field, and the value as its message.
	ArgumentCause metav1.CauseType = "tenantgate.io/argument"
)

// Status returns the refusal as an admission webhook reports it. The API server passes the causes on to the client.
func (r *Refusal) Status() *metav1.Status {
	details := &metav1.StatusDetails{Causes: []metav1.StatusCause{{Type: CodeCause, Message: r.Code.Name}}}
	for name, value := range r.Arguments() {
		details.Causes = append(details.Causes, metav1.StatusCause{Type: ArgumentCause, Field: name, Message: value})
	}
	status := &metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden,
		Message: r.Error(), Details: details,
	}
	if r.Code == Undecided {
		status.Code, status.Reason = http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable
	} else if r.Code.Temporary {
		// kubectl and client-go wait and retry by themselves.
		status.Code, status.Reason = http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests
		details.RetryAfterSeconds = 1
	}
	return status
}
