package webhooks

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/internal/quickjson"
	"github.com/tenantgate/tenantgate/internal/telemetry"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

type admitFunc func(context.Context, *admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error)

// admissionReview reads both versions, which have the same fields.
type admissionReview struct {
	metav1.TypeMeta
	Request *admissionRequest `json:"request"`

	admit admitFunc
}

// admissionRequest leaves the objects in the body, where a RawExtension would copy them.
type admissionRequest struct {
	admissionv1.AdmissionRequest

	ObjectAt    span `json:"object"`
	OldObjectAt span `json:"oldObject"`
}

type span struct{ from, to int64 }

func (s *span) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	if value.Kind() != 'n' {
		s.from, s.to = decoder.InputOffset()-int64(len(value)), decoder.InputOffset()
	}
	return err
}

var quickAdmission = quickjson.NewDecoder[admissionReview](
	quickjson.RuleFor(func(in *quickjson.Reader, s *span) {
		size := len(in.Skip())
		s.from, s.to = int64(in.Offset()-size), int64(in.Offset())
	}),
	quickjson.RuleFor(func(in *quickjson.Reader, into *runtime.RawExtension) { into.Raw = bytes.Clone(in.Skip()) }),
)

func (s span) of(body []byte) []byte {
	if s.to == 0 {
		return nil
	}
	return body[s.from:s.to:s.to]
}

var operations = []admissionv1.Operation{
	admissionv1.Create, admissionv1.Update, admissionv1.Delete, admissionv1.Connect,
}

func admissionDecoder(admit admitFunc) func([]byte) (review, error) {
	return func(body []byte) (review, error) {
		r := &admissionReview{admit: admit}
		err := decodeReview(quickAdmission, body, r, &r.TypeMeta, admissionv1.GroupName, "AdmissionReview")
		if err != nil {
			return nil, err
		}
		if r.Request == nil || r.Request.UID == "" || r.Request.Resource.Resource == "" ||
			!slices.Contains(operations, r.Request.Operation) {
			return nil, errors.New(
				"request needs a uid, a resource, and an operation of CREATE, UPDATE, DELETE or CONNECT")
		}
		r.Request.Object.Raw, r.Request.OldObject.Raw = r.Request.ObjectAt.of(body), r.Request.OldObjectAt.of(body)
		// An update carries two objects. An object that needs most of the memory limit could never be updated.
		if raw := r.Request.Object.Raw; len(raw) > smallBody && decodedSize(raw) > decodedRoom*2/5 {
			return nil, errTooDense
		}
		return r, nil
	}
}

func (r *admissionReview) decide(ctx context.Context, _ *tenancy.Record) (reply, error) {
	response, err := r.admit(ctx, &r.Request.AdmissionRequest)
	return r.reply(response), err
}

func (r *admissionReview) undecided() reply {
	return r.reply(&admissionv1.AdmissionResponse{UID: r.Request.UID, Result: refusal.Undecided.With().Status()})
}

// cause charges a tenant for what controllers create in its namespaces. The system's other writes are never throttled,
// because they delete namespaces, keep running pods reachable, and repair policy.
func (r *admissionReview) cause() (_ user.Info, namespace string, billsSystem bool) {
	a := r.Request
	who := &user.DefaultInfo{Name: a.UserInfo.Username, Groups: a.UserInfo.Groups, Extra: map[string][]string{}}
	for key, values := range a.UserInfo.Extra {
		who.Extra[key] = values
	}
	return who, a.Namespace, a.Operation == admissionv1.Create && a.SubResource == "" &&
		a.Resource.Group != v1alpha1.Group
}

// kubectl and client-go wait and retry by themselves after a 429.
func (r *admissionReview) throttle(throttled *budget.Refusal) reply {
	status := apierrors.NewTooManyRequests(throttled.Reason, int(throttled.Wait.Seconds())).Status()
	status.Details.Causes = []metav1.StatusCause{{Type: refusal.CodeCause, Message: throttled.Code.Name}}
	return r.reply(&admissionv1.AdmissionResponse{UID: r.Request.UID, Result: &status})
}

func (r *admissionReview) reply(response *admissionv1.AdmissionResponse) reply {
	answer := reply{admitted{r.TypeMeta, response}, telemetry.Allowed, response.AuditAnnotations["not-enforced"]}
	if !response.Allowed || response.Result != nil {
		answer.body = admissionv1.AdmissionReview{TypeMeta: r.TypeMeta, Response: response}
	}
	if status := response.Result; !response.Allowed && status != nil {
		answer.result, answer.reason = telemetry.Denied, status.Message
		if status.Code == http.StatusTooManyRequests {
			answer.result = telemetry.Throttled
		}
	}
	return answer
}

// admitted is a response that allows, and has no status.
type admitted struct {
	metav1.TypeMeta
	*admissionv1.AdmissionResponse
}

func (r admitted) appendTo(out []byte) []byte {
	out = appendText(append(appendHeader(out, r.TypeMeta), `,"response":{"uid":`...), string(r.UID))
	out = append(out, `,"allowed":true`...)
	if r.PatchType != nil {
		out = append(base64.StdEncoding.AppendEncode(append(out, `,"patch":"`...), r.Patch), '"')
		out = appendText(append(out, `,"patchType":`...), string(*r.PatchType))
	}
	if len(r.Warnings) > 0 {
		out = appendList(append(out, `,"warnings":`...), r.Warnings)
	}
	return append(appendMap(out, `,"auditAnnotations":`, r.AuditAnnotations, appendText), "}}"...)
}

// abstain has no patch and no warning.
func (r *admissionReview) abstain(decided reply) reply {
	response := &admissionv1.AdmissionResponse{UID: r.Request.UID, Allowed: true}
	if decided.result != telemetry.Allowed {
		response.AuditAnnotations = map[string]string{"would-refuse": decided.reason}
	}
	return r.reply(response)
}

func (r *admissionReview) describe(d *telemetry.Decision) {
	a := r.Request
	d.User, d.Verb, d.Namespace, d.Name = a.UserInfo.Username, string(a.Operation), a.Namespace, a.Name
	d.APIGroup, d.Resource, d.Subresource = a.Resource.Group, a.Resource.Resource, a.SubResource
}
