// Package admission decides whether an object is acceptable. Each guard has a
// file; the table in this one gives their order.
//
// Rules about objects follow the namespace's tenant and not the caller's,
// because a Deployment's pods are made by a system controller.
package admission

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// A guard returns a refusal, another error if it could not judge, or nil.
// On an update it judges only what changed.
type guard func(*request) error

type namedGuard struct {
	name  string
	check guard
}

// guards run in order; the first error ends the review.
var guards = []namedGuard{
	{"rate", writeRate}, // first, so that a write past it costs nothing and a refused one counts
	{"validity", validity},
	{"ownership", ownership},
	{"confirm", confirm},
	{"owners", owners},
	{"managed", managed},
	{"eviction requests", evictionRequests},
	{"rego authors", regoAuthors},
	{"escalation", escalation},
	{"idle subjects", idleSubjects},
	{"kinds", kinds},
	{"doubt", doubt},
	{"placement", placement},
	{"neighbours", neighbours},
	{"pod groups", podGroups},
	{"volumes", volumes},
	{"cloud identity", cloudIdentity},
	{"rego", regoDenials},
	{"pod security", podSecurity},
	{"inventory", inventory},
	{"quota", withinQuota},
}

// Options are the operator's settings for the guards.
type Options struct {
	// ProtectedLabels are namespace labels that tenants cannot set, change or
	// remove. One that ends in "*" is a prefix.
	ProtectedLabels []string
	// InFiles, if set, reports whether a policy file defines an object of this
	// kind and name. The cluster must then not get one too.
	InFiles func(metav1.Object) bool
	// Quota keeps the ledgers. Without it, quota is not enforced.
	Quota quota.Keeper
	// Inventory has the kinds of data.inventory, of which a tenant can have only so much.
	Inventory []schema.GroupVersionKind
	// Ignored, if set, describes the parts of a Tenant or a RegoPolicy that would have no effect. They become warnings.
	Ignored func(metav1.Object) []string
}

// Admitter answers AdmissionReviews.
type Admitter struct {
	source   tenancy.Source
	options  Options
	limiters sync.Map // tenant name -> *rate.Limiter
}

// New returns an Admitter that decides by the source's state.
func New(source tenancy.Source, options Options) *Admitter {
	return &Admitter{source: source, options: options}
}

const maxWarnings = 20

// Validate runs the guards. It does not rely on Mutate having run. There is
// always a response; if there is also an error, the response refuses.
func (a *Admitter) Validate(
	ctx context.Context, review *admissionv1.AdmissionRequest,
) (*admissionv1.AdmissionResponse, error) {
	r, err := a.newRequest(ctx, review)
	if err != nil {
		return respond(review, err)
	}
	response, err := respond(review, r.judge())
	record := r.view.Record(ctx, r.place)
	record.Step, record.Notable = r.annotations["guard"], r.annotations["not-enforced"] != ""
	if record.Tenant != "" {
		r.annotate("tenant", record.Tenant)
	}
	response.Warnings, response.AuditAnnotations = r.warnings[:min(len(r.warnings), maxWarnings)], r.annotations
	if err == nil && !response.Allowed {
		err = r.regoFault
	}
	return response, err
}

func (r *request) judge() error {
	if r.view.Caller.Tenant == nil {
		return refuse("%v", r.view.Caller.NoTenant)
	}
	// Admit system deletes and finalizer updates, or namespace deletion hangs.
	if r.view.Caller.IsSystem() && (r.deletes() || r.evicts()) {
		return nil
	}
	if r.evicts() {
		if exists, err := r.becomeDeletion(); !exists {
			return err
		}
	}
	err := r.runGuards()
	if err != nil && r.view.Caller.IsSystem() && r.changesOnlyLifecycle() {
		delete(r.annotations, "guard")
		return nil
	}
	if missing := r.view.Caller.MissingGrants(); err != nil && missing != nil {
		return missing
	}
	return err
}

func (r *request) runGuards() error {
	if r.namespace != "" && r.place.Namespace == nil {
		if r.view.Unsure != nil {
			return r.view.Unsure
		}
		return refuse("namespace %q is not known to tenantgate: create it first", r.namespace)
	}
	for _, guard := range guards {
		if err := guard.check(r); err != nil {
			r.annotate("guard", guard.name)
			return err
		}
	}
	return nil
}

// refusal is a guard's "no", in words for the caller.
type refusal struct{ status metav1.Status }

func (r refusal) Error() string { return r.status.Message }

func refuse(format string, args ...any) error {
	return refusal{
		metav1.Status{
			Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: fmt.Sprintf(format, args...),
		},
	}
}

func respond(review *admissionv1.AdmissionRequest, err error) (*admissionv1.AdmissionResponse, error) {
	response := &admissionv1.AdmissionResponse{UID: review.UID, Allowed: err == nil}
	if err == nil {
		return response, nil
	}
	if refused, ok := errors.AsType[refusal](err); ok {
		response.Result, err = &refused.status, nil
	} else {
		response.Result = &metav1.Status{
			Code: http.StatusServiceUnavailable, Reason: metav1.StatusReasonServiceUnavailable,
			Message: tenancy.Undecided,
		}
	}
	response.Result.Status = metav1.StatusFailure
	return response, err
}

// retryShortly is a 429, which kubectl and client-go wait out by themselves.
func retryShortly(format string, args ...any) error {
	return refusal{metav1.Status{
		Code: http.StatusTooManyRequests, Reason: metav1.StatusReasonTooManyRequests,
		Message: fmt.Sprintf(format, args...), Details: &metav1.StatusDetails{RetryAfterSeconds: 1},
	}}
}
