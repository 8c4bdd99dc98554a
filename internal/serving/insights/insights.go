// Package insights answers the console's questions that no Kubernetes resource does, and decides how much of each
// answer a caller may learn. The gateway serves them to the caller of a token, like any other request.
package insights

import (
	"context"
	"errors"
	"iter"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/internal/inspect"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// Prefix followed by the name of a question is its path at the gateway.
const Prefix = "/tenantgate/v1alpha1/"

// Source is the state that the answers come from.
type Source interface {
	inspect.Source
	inspect.Objects
	ObjectsInCluster(kind string) iter.Seq[metav1.Object]
	Gists() map[string]*state.Gist
}

// Options are what an Answerer needs.
type Options struct {
	Source   Source
	Refusals *Refusals
	// Doctor runs doctor's checks. It sends their probes with the token.
	Doctor    func(ctx context.Context, token string) (inspect.Report, error)
	AuditOnly bool
}

// Answerer is safe for concurrent use.
type Answerer struct {
	Options

	// trials limits how often a tenant can have requests decided in somebody else's name.
	trials *budget.Budgets
	// survey is held while a question reads the whole cluster.
	survey chan struct{}
}

// New returns an Answerer.
func New(options Options) *Answerer {
	return &Answerer{Options: options, trials: budget.New(2, 30), survey: make(chan struct{}, 1)}
}

// Question is one request of one caller.
type Question struct {
	Name  string
	Query url.Values
	Token string
	View  *tenancy.Resolver
	// Check returns nil if the gateway would let the request through.
	Check func(context.Context, authorizer.AttributesRecord) error
	// ShowsSharesOf reports whether the caller's lists include what that tenant shares with it.
	ShowsSharesOf func(tenant string) bool
}

// Report is an answer, to be sent as JSON.
type Report interface{ isReport() }

// questions says what a system caller must be allowed for each question. That is the right with which it could get the
// same facts from the API server. The last three questions are for system callers only.
var questions = map[string]struct {
	answer     func(*Answerer, context.Context, *Question) (Report, error)
	needs      authorizer.AttributesRecord
	systemOnly bool
}{
	"self":         {answer: (*Answerer).self},
	"organization": {answer: (*Answerer).organization, needs: right("list", "", "namespaces", "")},
	"explain": {
		answer: (*Answerer).explain, needs: right("create", "authorization.k8s.io", "subjectaccessreviews", ""),
	},
	"who-can":  {answer: (*Answerer).whoCan, needs: right("list", rbacGroup, "rolebindings", "")},
	"refusals": {answer: (*Answerer).refusals, needs: right("get", "", "pods/log", v1alpha1.SystemHome)},
	"tenants":  {answer: (*Answerer).tenants, needs: listTenants, systemOnly: true},
	"doctor":   {answer: (*Answerer).doctor, needs: right("list", "*", "*", ""), systemOnly: true},
	"audit":    {answer: (*Answerer).audit, needs: right("list", "*", "*", ""), systemOnly: true},
}

const rbacGroup = "rbac.authorization.k8s.io"

var (
	listTenants      = right("list", v1alpha1.Group, "tenants", "")
	errOperatorsOnly = errors.New("only the cluster's operators can see this")
)

// Answer returns a Status or a refusal as its error, if the caller may not have the answer.
func (a *Answerer) Answer(ctx context.Context, q *Question) (Report, error) {
	question, exists := questions[q.Name]
	switch caller := q.View.Caller; {
	case !exists:
		return nil, apierrors.NewNotFound(schema.GroupResource{Resource: "questions"}, q.Name)
	case q.Name == "self": // it tells a caller without an active tenant why
	case caller.Tenant == nil:
		return nil, caller.NoTenant
	case caller.IsSystem():
		if err := q.check(ctx, question.needs); err != nil {
			return nil, err
		}
	case caller.Tenant.Inactive() != nil:
		return nil, caller.Tenant.Inactive()
	case question.systemOnly:
		return nil, forbidden(errOperatorsOnly)
	}
	return question.answer(a, ctx, q)
}

func right(verb, group, resource, namespace string) authorizer.AttributesRecord {
	resource, subresource, _ := strings.Cut(resource, "/")
	return authorizer.AttributesRecord{
		ResourceRequest: true, Verb: verb, APIGroup: group, Resource: resource, Subresource: subresource,
		Namespace: namespace,
	}
}

func named(request authorizer.AttributesRecord, name string) authorizer.AttributesRecord {
	request.Name = name
	return request
}

func (q *Question) check(ctx context.Context, request authorizer.AttributesRecord) error {
	request.User = q.View.Caller.User
	return q.Check(ctx, request)
}

func (q *Question) may(ctx context.Context, request authorizer.AttributesRecord) bool {
	return q.check(ctx, request) == nil
}

func forbidden(cause error) error {
	refused := apierrors.NewForbidden(schema.GroupResource{}, "", cause)
	refused.ErrStatus.Message = cause.Error()
	return refused
}
