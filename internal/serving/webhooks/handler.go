// Package webhooks speaks the API server's webhook protocols. It decides nothing
// about a review but whether it is well formed.
//
// It never answers 500, which the API server would retry for seconds: a review
// that cannot be decided is refused with a 200.
package webhooks

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/go-chi/chi/v5"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/admission"
	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/internal/serving/listen"
	"github.com/tenantgate/tenantgate/internal/telemetry"
	"github.com/tenantgate/tenantgate/policies/tenancy"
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
	// Advice, if set, returns more for the reason of a refused access review. It must not reveal another tenant.
	Advice func(authorizer.Attributes, *refusal.Code) string
	// Loaded returns an error while there is no state to decide by.
	Loaded func() error
	// AuditOnly logs and counts each decision as usual, but then gives an answer that changes nothing.
	AuditOnly bool
	Accounts  Accounts
	Metrics   *telemetry.Metrics
	Decisions *telemetry.DecisionLog
}

// A review is a well-formed request, ready to be answered.
type review interface {
	// decide returns the reply. An error is for the log; the reply already refuses.
	decide(context.Context, *tenancy.Record) (reply, error)
	// undecided returns the reply for when decide could not finish.
	undecided() reply
	// abstain returns a reply that changes nothing, in place of the one that was decided.
	abstain(decided reply) reply
	// describe says who asked what. It never has a token or an object.
	describe(*telemetry.Decision)
}

type reply struct {
	body   any
	result telemetry.Result
	reason string
}

type route struct {
	path   string
	bodies *bodies
	decode func(body []byte) (review, error)
}

// Handler returns the routes of the TLS listener.
func (w *Webhooks) Handler() http.Handler {
	// Each kind of review has its own memory budget, so that large objects cannot hold up the other two.
	return w.router(append(w.admissionRoutes(),
		route{"/authenticate", newBodies(maxReviewBytes), tokenDecoder(w.Authenticator)},
		route{"/authorize", newBodies(maxReviewBytes), w.decodeAccess},
	))
}

// AdmissionHandler returns only the routes that the API server of a managed cluster calls.
func (w *Webhooks) AdmissionHandler() http.Handler { return w.router(w.admissionRoutes()) }

func (w *Webhooks) admissionRoutes() []route {
	objects, validate := newBodies(maxAdmissionBytes), w.Admitter.Validate
	if w.AuditOnly {
		validate = w.Admitter.Rehearse // the API server was not given the patch of /mutate
	}
	return []route{
		{"/validate", objects, admissionDecoder(validate)},
		{"/mutate", objects, admissionDecoder(w.Admitter.Mutate)},
	}
}

func (w *Webhooks) router(routes []route) http.Handler {
	router := chi.NewRouter()
	for _, route := range routes {
		router.Post(route.path, w.handle(route))
	}
	return onGrownStack(router)
}

// OneRoute answers TokenReviews and SubjectAccessReviews at /webhook, by any method, as k8s-keystone-auth does.
func (w *Webhooks) OneRoute() http.Handler {
	token, access := tokenDecoder(w.Authenticator), w.decodeAccess
	router := chi.NewRouter()
	router.Handle("/webhook", w.handle(route{"/webhook", newBodies(maxReviewBytes), func(body []byte) (review, error) {
		review, err := access(body)
		if errors.Is(err, errOtherKind) {
			return token(body)
		}
		return review, err
	}}))
	router.Get("/livez", listen.Probe(w.Loaded))
	router.Get("/readyz", listen.Probe(w.Loaded))
	return onGrownStack(router)
}

func (w *Webhooks) handle(route route) http.HandlerFunc {
	series := w.Metrics.Route(route.path)
	return series.Measure(func(out http.ResponseWriter, in *http.Request) telemetry.Result {
		return w.serve(route, series, out, in)
	})
}

var jsonType = []string{"application/json"}

// serve never sets Retry-After on a 503, because the API server would then keep its caller waiting while it retries.
func (w *Webhooks) serve(
	route route, series *telemetry.Route, out http.ResponseWriter, in *http.Request,
) telemetry.Result {
	start := time.Now()
	body, err := route.bodies.read(out, in)
	defer body.release()
	body.arrived = time.Now()
	var review review
	if err == nil {
		review, err = route.decode(body.Bytes())
	}
	if err != nil {
		return refuseBody(out, err)
	}
	var record tenancy.Record
	reply := reply{}
	if err = w.Loaded(); err == nil {
		reply, err = w.Accounts.decideInTurn(in.Context(), review, body, &record)
	} else if reply = review.undecided(); !w.AuditOnly {
		http.Error(out, err.Error(), http.StatusServiceUnavailable)
		return telemetry.Unavailable
	}
	if err != nil {
		reply.result = telemetry.Failed
	}
	series.CountFor(record.Tenant, reply.result)
	if w.Decisions.Wants(reply.result, record.Notable) {
		decision := decisionOf(review, reply, &record, err, start)
		decision.Route = route.path
		w.Decisions.Add(decision)
	}

	result := reply.result
	if w.AuditOnly {
		reply = review.abstain(reply)
	}
	out.Header()["Content-Type"] = jsonType
	body.Reset()
	writeReply(out, reply.body, body.AvailableBuffer())
	return result
}

func onGrownStack(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		growStack(false)
		handler.ServeHTTP(out, in)
	})
}

// growStack grows the stack once, while it is cheap to copy. HTTP/2 gives each request a new goroutine, whose stack
// would otherwise double several times deep in the decoder. The frame is reserved although it is not used, which saves
// clearing it.
//
//go:noinline
func growStack(isUsed bool) {
	if isUsed {
		var frame [12 << 10]byte
		runtime.KeepAlive(&frame)
	}
}

func decide(ctx context.Context, review review, record *tenancy.Record) (reply reply, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			reply, err = review.undecided(), fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return review.decide(tenancy.WithRecord(ctx, record), record)
}
