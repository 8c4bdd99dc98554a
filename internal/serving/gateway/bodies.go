package gateway

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/internal/serving/gateway/space"
)

// translatesBodies is false for what passes through to a pod or a Service.
func (r *request) translatesBodies() bool {
	a := &r.attributes
	return r.out.names != nil && a.ResourceRequest && a.Verb != "proxy" && (a.Verb == "watch" || !r.isStream())
}

func (g *Gateway) translateBody(r *request) error {
	if r.out.names == nil {
		return nil
	} else if r.upgrades() && r.attributes.Subresource == "" {
		return apierrors.NewBadRequest("the gateway does not translate this request over WebSocket: use plain HTTP")
	}
	// An Upgrade header must not get an object past the translation.
	isWrite := slices.Contains([]string{"create", "update", "patch"}, r.attributes.Verb)
	if !isWrite || r.connects() || r.attributes.APIGroup == v1alpha1.ViewsGroup {
		return nil
	}
	body, err := r.readBody()
	if err != nil {
		return err
	}
	turn, err := g.Turns.Begin(r.in.Context(),
		budget.Request{Tenant: r.payer, Room: budget.LargeRoom, Size: int64(len(body.Content))})
	if err != nil {
		return err
	}
	defer turn.End()
	body, warnings, err := r.out.names.Request(r.in.Method, body)
	for _, warning := range warnings {
		r.out.warn(warning)
	}
	r.in.Header.Set("Content-Type", body.ContentType)
	r.in.Body, r.in.ContentLength = io.NopCloser(bytes.NewReader(body.Content)), int64(len(body.Content))
	r.in.TransferEncoding = nil
	return err
}

// readBody refuses a body past the API server's limit before anything parses it.
func (r *request) readBody() (space.Body, error) {
	tooLarge := apierrors.NewRequestEntityTooLargeError("limit is 3145728")
	if r.in.ContentLength > space.MaxBody {
		return space.Body{}, tooLarge
	}
	content, err := io.ReadAll(http.MaxBytesReader(nil, r.in.Body, space.MaxBody))
	if errors.As(err, new(*http.MaxBytesError)) {
		return space.Body{}, tooLarge
	} else if err != nil {
		return space.Body{}, apierrors.NewBadRequest("the body could not be read: " + err.Error())
	}
	return space.Body{Content: content, ContentType: r.in.Header.Get("Content-Type")}, nil
}
