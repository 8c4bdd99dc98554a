package insights

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/inspect"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const maxHolders = 500

// Verdict says how one request would be authorized.
type Verdict struct {
	User    string `json:"user"`
	Request string `json:"request"`
	// Groups are those that the question has named, if it is about somebody else.
	IsAboutOthers bool     `json:"isAboutOthers"`
	Groups        []string `json:"groups,omitempty"`

	Allowed bool `json:"allowed"`
	// Steps were tried in this order, and the last one decided. They are left out if they are another tenant's affair.
	Steps  []string `json:"steps,omitempty"`
	Reason string   `json:"reason"`
	Code   string   `json:"code,omitempty"`
	Grant  string   `json:"grant,omitempty"`
}

// Holders are those who may make a request.
type Holders struct {
	Items   []Holder `json:"items"`
	HasMore bool     `json:"hasMore,omitempty"`
}

// Holder is one of them.
type Holder struct {
	Tenant string `json:"tenant"`
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Grant  string `json:"grant"`
}

func (*Verdict) isReport() {}
func (*Holders) isReport() {}

var errOwnersOnly = errors.New("only an owner of the organization or of the project can ask about other people")

// trial is a request in one of an organization's namespaces.
type trial struct {
	*visit
	request authorizer.AttributesRecord
}

// beginTrial reads the request from the query. Unless it is about the caller itself, the caller must own the namespace.
func (a *Answerer) beginTrial(ctx context.Context, q *Question, isAboutOthers bool) (*trial, error) {
	v, err := q.enter(ctx)
	if err != nil {
		return nil, err
	}
	place := q.View.PlaceOf(q.Query.Get("project"))
	if isKnown, err := v.knows(ctx, place); err != nil {
		return nil, err
	} else if !isKnown {
		return nil, apierrors.NewBadRequest("choose one of the organization's projects")
	}
	if manages, err := v.manages(ctx, place); err != nil {
		return nil, err
	} else if isAboutOthers && !manages {
		return nil, forbidden(errOwnersOnly)
	}
	if isAboutOthers && v.standing != Operator && !a.trials.Of(q.View.Caller.Tenant.Name).Allow() {
		return nil, apierrors.NewTooManyRequests("your tenant has asked too many questions: wait a moment", 1)
	}
	words := []string{q.Query.Get("verb"), q.Query.Get("resource"), q.Query.Get("name")}
	request, err := inspect.ParseRequest(words, place.Name)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	// Such a question is about the cluster, whatever namespace it names.
	if group := request.APIGroup; v.standing != Operator && (request.Resource == "tenants" ||
		group == v1alpha1.ViewsGroup || request.Resource == "namespaces" && request.Name != place.Name) {
		return nil, apierrors.NewBadRequest("ask about a resource that is inside the project")
	}
	return &trial{v, request}, nil
}

func (a *Answerer) explain(ctx context.Context, q *Question) (Report, error) {
	name, groups := q.Query.Get("user"), q.Query["group"]
	isAboutOthers := name != "" || len(groups) > 0
	t, err := a.beginTrial(ctx, q, isAboutOthers)
	if err != nil {
		return nil, err
	}
	t.request.User = q.View.Caller.User
	if isAboutOthers {
		tenant := cmp.Or(q.Query.Get("of"), t.tenant.MembersFrom(), t.tenant.Name)
		t.request.User = inspect.AsAPIServerWould(&user.DefaultInfo{Name: name, Groups: groups}, tenant)
	}
	e, err := inspect.Explain(ctx, withoutPositions{a.Source}, t.request)
	if err != nil {
		return nil, err
	}
	verdict := &Verdict{User: e.User, Request: e.Request, IsAboutOthers: isAboutOthers, Groups: groups}
	// Any name counts as a user of the owner's tenant. If the operators' bindings counted, it could guess their names.
	isUngranted := e.Code == refusal.NoGrant.Name || e.Grant != nil && !t.hasGranted(e.Grant)
	if isAboutOthers && t.standing != Operator && (isUngranted || !t.mayLearnOf(e.Tenant, e.Grant)) {
		verdict.Reason = fmt.Sprintf("nothing that tenant %q has granted allows this. "+
			"What the cluster's operators and other tenants have decided is not shown", t.tenant.Name)
		if e.Tenant == t.tenant.Name {
			verdict.Steps = e.Steps
		}
		return verdict, nil
	}
	verdict.Allowed, verdict.Steps, verdict.Reason, verdict.Code = e.Allowed, e.Steps, e.Reason, e.Code
	if e.Grant != nil {
		verdict.Grant = describe(e.Grant)
	}
	return verdict, nil
}

func (a *Answerer) whoCan(ctx context.Context, q *Question) (Report, error) {
	t, err := a.beginTrial(ctx, q, true)
	if err != nil {
		return nil, err
	}
	subjects, err := inspect.WhoCan(ctx, withoutPositions{a.Source}, t.request)
	if err != nil {
		return nil, err
	}
	holders := &Holders{}
	for _, s := range subjects {
		// A ClusterRoleBinding counts for a user of that name in any tenant. Listing it would name the operators.
		isOwn := t.standing == Operator || s.Kind == "KeystoneRole" || s.Grant == nil || t.hasGranted(s.Grant)
		if !isOwn || !t.mayLearnOf(s.Tenant, s.Grant) {
			continue
		} else if holders.HasMore = len(holders.Items) == maxHolders; holders.HasMore {
			break
		}
		holders.Items = append(holders.Items, Holder{s.Tenant, s.Kind, s.Name, describe(s.Grant)})
	}
	return holders, nil
}

// mayLearnOf reports whether an owner may see the decision about a user of some tenant. About an outsider, it learns
// only what its own organization has decided. Otherwise it could probe for other tenants, their state and their rules.
func (t *trial) mayLearnOf(usersTenant string, grant *inspect.Grant) bool {
	switch {
	case t.standing == Operator, usersTenant == t.tenant.Name:
		return true
	case usersTenant == "" || usersTenant == v1alpha1.SystemTenant || grant == nil:
		return false
	}
	return t.hasGranted(grant)
}

// hasGranted reports whether the grant is one of the organization's own.
func (t *trial) hasGranted(grant *inspect.Grant) bool {
	switch origin := grant.Object; origin.Kind {
	case state.TenantKind:
		return origin.Name == t.tenant.Name
	case state.NamespaceKind:
		return t.isOurs(origin.Name)
	default:
		return t.isOurs(origin.Namespace)
	}
}

func (t *trial) isOurs(namespace string) bool {
	return namespace != "" && t.View.PlaceOf(namespace).Space() == t.tenant.Name
}

// describe leaves out the path of the ABAC file.
func describe(grant *inspect.Grant) string {
	if grant != nil {
		grant.Object.Position = ""
	}
	return grant.String()
}

// withoutPositions keeps the paths of the server's policy files to itself.
type withoutPositions struct{ tenancy.Source }

func (withoutPositions) Position(state.Key) string { return "" }
