// Package server speaks the API server's webhook protocols. It decides nothing
// about a review but whether it is well formed.
//
// It never answers 500, which the API server would retry for seconds: a review
// that cannot be decided is refused with a 200.
package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"

	"github.com/go-chi/chi/v5"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/admission"
)

const (
	maxReviewBytes = 1 << 20
	// An update carries two objects of up to 3 MiB, and JSON escaping can grow them sixfold.
	maxAdmissionBytes = 32 << 20
)

// Webhooks has what answers each kind of review.
type Webhooks struct {
	Authenticator authenticator.Token
	Authorizer    authorizer.UnconditionalAuthorizer
	Admitter      *admission.Admitter
	// Loaded returns an error while there is no state to decide by.
	Loaded func() error
	// TenantOf names a caller's tenant for the metrics, or returns "".
	TenantOf func(user.Info) string
	Metrics  *Metrics
	Log      *slog.Logger
}

// A review is a well-formed request, ready to be answered.
type review interface {
	// decide returns the reply. An error is for the log; the reply already refuses.
	decide(context.Context) (reply, error)
	// undecided returns the reply for when decide could not finish.
	undecided() reply
}

type reply struct {
	body   any
	result result
	// caller is nil if none is known.
	caller user.Info
}

// result is a reply's outcome, as metrics count it.
type result string

const (
	allowed     result = "allowed"
	denied      result = "denied"
	noOpinion   result = "no_opinion"
	failed      result = "error"
	malformed   result = "malformed"
	throttled   result = "throttled"
	unavailable result = "unavailable"
)

const undecidedMessage = "tenantgate could not decide: try again shortly"

type route struct {
	path   string
	limit  int64
	decode func(body []byte) (review, error)
}

// Handler returns the routes of the TLS listener.
func (w *Webhooks) Handler() http.Handler {
	router := chi.NewRouter()
	for _, route := range []route{
		{"/authenticate", maxReviewBytes, tokenDecoder(w.Authenticator)},
		{"/authorize", maxReviewBytes, accessDecoder(w.Authorizer)},
		{"/validate", maxAdmissionBytes, admissionDecoder(w.Admitter.Validate)},
		{"/mutate", maxAdmissionBytes, admissionDecoder(w.Admitter.Mutate)},
	} {
		router.Post(route.path, w.Metrics.measure(route.path, func(out http.ResponseWriter, in *http.Request) result {
			return w.serve(route, out, in)
		}))
	}
	return router
}

// OneRoute answers TokenReviews and SubjectAccessReviews at /webhook, by any method, as k8s-keystone-auth does.
func (w *Webhooks) OneRoute() http.Handler {
	token, access := tokenDecoder(w.Authenticator), accessDecoder(w.Authorizer)
	either := route{"/webhook", maxReviewBytes, func(body []byte) (review, error) {
		review, err := access(body)
		if errors.Is(err, errOtherKind) {
			return token(body)
		}
		return review, err
	}}
	router := chi.NewRouter()
	router.Handle(either.path, w.Metrics.measure(either.path, func(out http.ResponseWriter, in *http.Request) result { return w.serve(either, out, in) }))
	router.Get("/livez", probe(w.Loaded))
	router.Get("/readyz", probe(w.Loaded))
	return router
}

func (w *Webhooks) serve(route route, out http.ResponseWriter, in *http.Request) result {
	body, err := readBody(out, in, route.limit)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(out, fmt.Sprintf("the review is larger than %d MiB", route.limit>>20), http.StatusRequestEntityTooLarge)
		return malformed
	}
	var review review
	if err == nil {
		review, err = route.decode(body)
	}
	if err != nil {
		http.Error(out, "malformed review: "+err.Error(), http.StatusBadRequest)
		return malformed
	}
	// No Retry-After: with one, the API server would hold its caller and retry.
	if err := w.Loaded(); err != nil {
		http.Error(out, err.Error(), http.StatusServiceUnavailable)
		return unavailable
	}

	reply, err := decide(in.Context(), review)
	if err != nil {
		reply.result = failed
		w.Log.Warn("could not decide a review", "route", route.path, "cause", err)
	}
	if reply.caller != nil {
		w.Metrics.countFor(w.TenantOf(reply.caller), route.path, reply.result)
	}
	out.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(out).Encode(reply.body); err != nil {
		w.Log.Debug("could not send a reply", "route", route.path, "cause", err)
	}
	return reply.result
}

// readBody does not size its buffer by Content-Length, which costs the sender nothing.
func readBody(out http.ResponseWriter, in *http.Request, limit int64) ([]byte, error) {
	if in.ContentLength > limit {
		return nil, &http.MaxBytesError{Limit: limit}
	}
	body := bytes.NewBuffer(make([]byte, 0, min(max(in.ContentLength, 0), 16<<10)+bytes.MinRead))
	_, err := body.ReadFrom(http.MaxBytesReader(out, in.Body, limit))
	return body.Bytes(), err
}

func decide(ctx context.Context, review review) (reply reply, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			reply, err = review.undecided(), fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return review.decide(ctx)
}
