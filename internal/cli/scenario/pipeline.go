package scenario

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/admission"
	"github.com/tenantgate/tenantgate/internal/config"
	"github.com/tenantgate/tenantgate/internal/hostclaims"
	"github.com/tenantgate/tenantgate/internal/inspect"
	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/internal/ledger"
	"github.com/tenantgate/tenantgate/internal/service"
	"github.com/tenantgate/tenantgate/internal/state/files"
)

// pipeline stands in for the API server. It runs authentication, authorization and admission, in that order.
type pipeline struct {
	state    *service.State
	admitter *admission.Admitter
}

type outcome struct {
	allowed  bool
	message  string
	warnings []string
}

func newPipeline(ctx context.Context, state *service.State, policy config.Policy, log *slog.Logger) *pipeline {
	ledgers := ledger.InMemory(state.Store, log)
	go func() { _ = ledgers.Settle(ctx) }() // it ends with ctx
	// Each case is a dry run, so there are no claims to sweep.
	claims := hostclaims.InMemory(state.Store, log)
	go func() { _ = claims.Watch(ctx) }() // it ends with ctx
	return &pipeline{
		state, admission.New(state, admission.Options{
			Quota: ledgers, Hosts: claims, Ignored: state.IgnoredParts,
			Inventory: policy.InventoryKinds.GVKs(), ProtectedLabels: policy.ProtectedLabels,
		}),
	}
}

func (p *pipeline) send(ctx context.Context, c *testCase) (outcome, error) {
	for _, object := range []*jsontext.Value{&c.Create, &c.Update, &c.Delete, &c.Old} {
		if err := p.asStored(object); err != nil {
			return outcome{}, err
		}
	}
	request, review, err := c.request()
	if err != nil {
		return outcome{}, err
	}
	switch as := c.As; {
	case (as.Token == "") == (as.User == ""):
		return outcome{}, errors.New("as needs a user or a token")
	case as.Token == "":
		request.User = inspect.AsAPIServerWould(&user.DefaultInfo{Name: as.User, Groups: as.Groups, Extra: as.Extra},
			as.Tenant)
	default:
		bearer, ok, err := p.state.Authenticator.AuthenticateToken(ctx, as.Token)
		if !ok {
			return outcome{
				message: fmt.Sprint("not authenticated: ", cmp.Or(err, errors.New("no provider takes the token"))),
			}, nil
		}
		request.User = inspect.AsAPIServerWould(bearer.User, "")
	}
	access, err := inspect.Explain(ctx, p.state, request)
	if err != nil {
		return outcome{}, err
	}
	if review == nil || !access.Allowed {
		return outcome{allowed: access.Allowed, message: strings.TrimSpace(access.Reason + " " + access.Error)}, nil
	}
	review.UserInfo = authenticationv1.UserInfo{
		Username: request.User.GetName(), Groups: request.User.GetGroups(),
		Extra: map[string]authenticationv1.ExtraValue{},
	}
	for key, values := range request.User.GetExtra() {
		review.UserInfo.Extra[key] = values
	}
	return p.admit(ctx, review), nil
}

// asStored fills in the fields that the API server sets before it calls admission.
func (p *pipeline) asStored(written *jsontext.Value) (err error) {
	if *written == nil {
		return nil
	}
	var object unstructured.Unstructured
	if object.UnmarshalJSON(*written) != nil || object.GetAPIVersion() == "" {
		return errors.New("an object needs apiVersion, kind and valid metadata")
	}
	files.AsStored(&object, object.GroupVersionKind(), p.state.Latest())
	*written, err = object.MarshalJSON()
	return err
}

func (p *pipeline) admit(ctx context.Context, review *admissionv1.AdmissionRequest) outcome {
	response, cause := p.admitter.Rehearse(ctx, review)
	got := outcome{
		allowed: response.Allowed, message: response.AuditAnnotations["not-enforced"], warnings: response.Warnings,
	}
	if response.Result != nil {
		got.message = response.Result.Message
	}
	if cause != nil {
		got.message += ": " + cause.Error()
	}
	return got
}

// request returns the case's authorization request and its admission review. An access case has no admission review.
func (c *testCase) request() (request authorizer.AttributesRecord, review *admissionv1.AdmissionRequest, err error) {
	words := strings.Fields(c.Access)
	given := slices.DeleteFunc([][]byte{[]byte(c.Access), c.Create, c.Update, c.Delete}, func(text []byte) bool {
		return len(text) == 0
	})
	switch {
	case len(given) != 1 || (c.Old == nil) != (c.Update == nil):
		return request, nil, errors.New("a case needs one of access, create, delete, or update with old")
	case c.Access != "" && (len(words) < 2 || len(words) > 3):
		return request, nil, errors.New(`access is like "get pods/log web"`)
	case c.Access != "":
		request, err = inspect.ParseRequest(words, c.Namespace)
		return request, nil, err
	case c.Create != nil:
		review, err = reviewOf(admissionv1.Create, c.Create, nil)
	case c.Update != nil:
		review, err = reviewOf(admissionv1.Update, c.Update, c.Old)
	default:
		review, err = reviewOf(admissionv1.Delete, nil, c.Delete)
	}
	if err != nil {
		return request, nil, err
	}
	review.Namespace = cmp.Or(review.Namespace, c.Namespace)
	review.Resource.Resource = cmp.Or(c.Resource, review.Resource.Resource)
	review.DryRun = new(true) // so that no case uses up quota that another case needs
	request = authorizer.AttributesRecord{
		ResourceRequest: true, Verb: strings.ToLower(string(review.Operation)), Namespace: review.Namespace,
		APIGroup: review.Resource.Group, APIVersion: review.Resource.Version, Resource: review.Resource.Resource,
	}
	if c.Create == nil {
		request.Name = review.Name
	}
	return request, review, nil
}

// reviewOf builds an admission request. It reads from the object what the API server would take from the URL.
func reviewOf(operation admissionv1.Operation, object, old []byte) (*admissionv1.AdmissionRequest, error) {
	var header metav1.PartialObjectMetadata
	raw := object
	if len(raw) == 0 {
		raw = old
	}
	if err := json.Unmarshal(raw, &header); err != nil || header.Kind == "" {
		return nil, errors.New("an object needs a kind and valid metadata")
	}
	resource := kinds.ResourceOf(header.GroupVersionKind())
	return &admissionv1.AdmissionRequest{
		UID: "test", Operation: operation, Name: header.Name, Namespace: header.Namespace,
		Kind: metav1.GroupVersionKind(header.GroupVersionKind()), Resource: metav1.GroupVersionResource(resource),
		Object: runtime.RawExtension{Raw: object}, OldObject: runtime.RawExtension{Raw: old},
	}, nil
}
