package gateway

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

const maxReviewSize = 1 << 20

// readReview decodes a self review of the given resource, from JSON or protobuf. It leaves the body to be forwarded.
func readReview(r *request, resource string, review runtime.Object) error {
	a, version := &r.attributes, authorizationv1.SchemeGroupVersion
	if a.Verb != "create" || a.APIGroup != version.Group || a.APIVersion != version.Version || a.Resource != resource ||
		a.Namespace != "" || r.namedInPath || r.view.Caller.Tenant == nil {
		return errNotMine
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.in.Body, maxReviewSize))
	if err != nil {
		return apierrors.NewBadRequest("the review could not be read: " + err.Error())
	}
	r.in.Body = io.NopCloser(bytes.NewReader(body))
	decoded, kind, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, review)
	if err != nil || decoded != review {
		return errNotMine // the API server says what is wrong
	}
	review.GetObjectKind().SetGroupVersionKind(*kind)
	return nil
}

// serveAccessReview answers a SelfSubjectAccessReview about a read that the gateway would answer. On a managed cluster
// it answers the others too, because the API server knows only RBAC.
func (g *Gateway) serveAccessReview(r *request) error {
	var review authorizationv1.SelfSubjectAccessReview
	if err := readReview(r, "selfsubjectaccessreviews", &review); err != nil {
		return err
	}
	question := authorizer.AttributesRecord{User: r.attributes.User}
	switch asked, path := review.Spec.ResourceAttributes, review.Spec.NonResourceAttributes; {
	case (asked == nil) == (path == nil):
		return errNotMine
	case asked == nil:
		question.Verb, question.Path = path.Verb, path.Path
	default:
		question.ResourceRequest, question.Verb = true, asked.Verb
		question.APIGroup, question.APIVersion = asked.Group, asked.Version
		question.Resource, question.Subresource = asked.Resource, asked.Subresource
		question.Namespace, question.Name = asked.Namespace, asked.Name
	}
	isAboutView := askAboutStored(r, &question)
	if !g.isManaged() && !isAboutView && !isFilterable(r.view.Snapshot, question) {
		return errNotMine
	}
	reason := "the gateway answers with the objects that you may see"
	err := g.inTurn(r.in.Context(), r.payer, func(ctx context.Context) error {
		_, err := g.scopeOf(ctx, question, r.space)
		if (g.isManaged() || isAboutView) && errors.Is(err, errNotMine) {
			reason, err = "", g.checkAllowed(ctx, question)
		}
		return err
	})
	if refused, ok := errors.AsType[*refusal.Refusal](err); ok {
		review.Status = authorizationv1.SubjectAccessReviewStatus{Denied: true, Reason: refused.Error()}
	} else if err != nil {
		return err
	} else {
		review.Status = authorizationv1.SubjectAccessReviewStatus{Allowed: true, Reason: reason}
	}
	return r.out.sendObject(http.StatusCreated, &review)
}

// askAboutStored turns a question about writing an organization or a project into one about the stored object.
func askAboutStored(r *request, question *authorizer.AttributesRecord) bool {
	kind := viewKinds[question.Resource]
	if question.APIGroup != v1alpha1.ViewsGroup || kind == nil || question.IsReadOnly() {
		return false
	}
	question.APIGroup, question.Resource = kind.stored.Group, kind.stored.Resource
	if question.Name != "" {
		question.Name, _ = kind.realName(r, question.Name) // without a name, the answer is no
	}
	return true
}
