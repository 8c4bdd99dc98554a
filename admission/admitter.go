// Package admission decides whether an object is acceptable. Each guard has a file, and the table in plugins.go gives
// their order.
//
// Rules about objects follow the namespace's tenant and not the caller's,
// because a Deployment's pods are made by a system controller.
package admission

import (
	"context"
	"sync"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/admission/hosts"
	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// Options are the operator's settings for the guards.
type Options struct {
	// ProtectedLabels are namespace labels that tenants cannot set, change or
	// remove. One that ends in "*" is a prefix.
	ProtectedLabels []string
	// InFiles, if set, reports whether a policy file defines an object of this
	// kind and name. Creating the same object in the cluster is then refused.
	InFiles func(metav1.Object) bool
	// Quota records reservations in the tenants' ledgers. Without it, quota is not enforced.
	Quota quota.Keeper
	// Hosts gives each host to the first tenant that uses it. Without it, tenants can use each other's hosts.
	Hosts hosts.Keeper
	// Inventory has the kinds in Rego's data.inventory. The size of a tenant's objects of these kinds is limited.
	Inventory []schema.GroupVersionKind
	// Copied, if set, lists the kinds that the controller can keep in namespaces. spec.objects can have no others.
	Copied []schema.GroupVersionKind
	// MaxCRDs is how many CRDs the cluster may have before tenants can create no more. Zero means 500.
	MaxCRDs int
	// Gateway, if set, says where pods with v1alpha1.GatewayLabel are pointed.
	Gateway func() Gateway
	// Authorize, if set, decides a request as the authorization webhook and then the cluster's RBAC would. Set it if
	// the API server has no such webhook. Unless the decision is Allow, the error says why.
	Authorize func(context.Context, authorizer.Attributes) (authorizer.Decision, error)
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
	outcome := r.judge()
	response, err := respond(review, outcome)
	// client-go waits out a Retry-After up to ten times, which would hold a worker that all tenants share.
	// Without one, a controller retries from its queue.
	if status := response.Result; status != nil && status.Details != nil && r.isFromController() {
		status.Details.RetryAfterSeconds = 0
	}
	record := r.view.Record(ctx, r.place)
	record.Step, record.Notable = r.annotations["guard"], r.annotations["not-enforced"] != ""
	if record.Tenant != "" {
		r.annotate("tenant", record.Tenant)
	}
	record.Code = codeOf(outcome)
	if record.Code != nil {
		r.annotate("code", record.Code.Name)
	}
	response.Warnings, response.AuditAnnotations = r.warnings[:min(len(r.warnings), maxWarnings)], r.annotations
	if err == nil && !response.Allowed {
		err = r.regoFault
	}
	return response, err
}

func (r *request) judge() error {
	if r.view.Caller.Tenant == nil {
		return refuse(r.view.Caller.NoTenant)
	}
	if r.options.Authorize != nil {
		if err := r.authorize(); err != nil {
			r.annotate("guard", "authorization")
			return err
		} else if r.needsNoGuard() {
			return nil
		}
	}
	// Admit system deletes and finalizer updates, or namespace deletion hangs.
	if r.view.Caller.IsSystem() && (r.deletes() || r.evicts()) {
		return r.run(func(p *plugin) bool { return p.holdsSystem })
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
	// A grant that could not be looked up might have allowed the write, so the refusal is not final.
	if err != nil && r.lookupErr != nil {
		return r.lookupErr
	}
	return err
}

func (r *request) runGuards() error {
	if r.namespace != "" && r.place.Namespace == nil {
		if r.view.Unsure != nil {
			return r.view.Unsure
		}
		return refusal.NamespaceUnknown.With(r.namespace)
	}
	return r.run(func(*plugin) bool { return true })
}

func (r *request) run(isWanted func(*plugin) bool) error {
	for i := range plugins {
		if !isWanted(&plugins[i]) {
			continue
		}
		if err := plugins[i].guard(r); err != nil {
			r.annotate("guard", plugins[i].name)
			return err
		}
	}
	return nil
}
