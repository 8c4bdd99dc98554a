package server

import (
	"context"
	"errors"
	"net/http"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/policies/tenancy"
)

type admitFunc func(context.Context, *admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error)

// admissionReview reads both versions, which have the same fields.
type admissionReview struct {
	metav1.TypeMeta
	Request *admissionv1.AdmissionRequest `json:"request"`

	admit admitFunc
}

var operations = []admissionv1.Operation{admissionv1.Create, admissionv1.Update, admissionv1.Delete, admissionv1.Connect}

func admissionDecoder(admit admitFunc) func([]byte) (review, error) {
	return func(body []byte) (review, error) {
		r := &admissionReview{admit: admit}
		if err := decodeReview(body, r, &r.TypeMeta, admissionv1.GroupName, "AdmissionReview"); err != nil {
			return nil, err
		}
		if r.Request == nil || r.Request.UID == "" || r.Request.Resource.Resource == "" || !slices.Contains(operations, r.Request.Operation) {
			return nil, errors.New("request needs a uid, a resource, and an operation of CREATE, UPDATE, DELETE or CONNECT")
		}
		// An update has two objects, so one that took most of the room could never be changed again.
		if raw := r.Request.Object.Raw; len(raw) > smallBody && decodedSize(raw) > decodedRoom*2/5 {
			return nil, errTooDense
		}
		return r, nil
	}
}

func (r *admissionReview) decide(ctx context.Context, _ *tenancy.Record) (reply, error) {
	response, err := r.admit(ctx, r.Request)
	return r.reply(response), err
}

func (r *admissionReview) undecided() reply {
	return r.reply(&admissionv1.AdmissionResponse{UID: r.Request.UID, Result: &metav1.Status{Code: http.StatusServiceUnavailable, Message: undecidedMessage}})
}

func (r *admissionReview) reply(response *admissionv1.AdmissionResponse) reply {
	answer := reply{admissionv1.AdmissionReview{TypeMeta: r.TypeMeta, Response: response}, allowed, response.AuditAnnotations["not-enforced"]}
	if status := response.Result; !response.Allowed && status != nil {
		if answer.result, answer.reason = denied, status.Message; status.Code == http.StatusTooManyRequests {
			answer.result = throttled
		}
	}
	return answer
}

// abstain has no patch and no warning.
func (r *admissionReview) abstain(decided reply) reply {
	response := &admissionv1.AdmissionResponse{UID: r.Request.UID, Allowed: true}
	if decided.result != allowed {
		response.AuditAnnotations = map[string]string{"would-refuse": decided.reason}
	}
	return r.reply(response)
}

func (r *admissionReview) describe(d *Decision) {
	a := r.Request
	d.User, d.Verb, d.Namespace, d.Name = a.UserInfo.Username, string(a.Operation), a.Namespace, a.Name
	d.APIGroup, d.Resource, d.Subresource = a.Resource.Group, a.Resource.Resource, a.SubResource
}
