// Package inspect answers an operator's "why?", "who?" and "what?". Every
// answer comes from the server's own decision code; this package only chooses
// the questions and lays out the results.
package inspect

import (
	"context"
	"fmt"

	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/subjectaccessreview"
)

// Source is the state to inspect.
type Source interface {
	tenancy.Source
	// Position returns "file:line" for an object of the policy files, or "".
	Position(state.Key) string
}

// Grant says where a right comes from.
type Grant struct {
	Description string `json:"description"`
	// ClusterRBAC marks a binding that tenantgate leaves to the API server's own RBAC.
	ClusterRBAC bool    `json:"clusterRBAC,omitempty"`
	Object      Object  `json:"object"`
	Role        *Object `json:"role,omitempty"`
}

// Object names one, with its "file:line" if it is from a file.
type Object struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Position  string `json:"position,omitempty"`
}

func (g *Grant) String() string {
	if g == nil {
		return "being a member"
	}
	text := g.Description + g.Object.at()
	if g.Role != nil {
		text += fmt.Sprintf(" to %s %q%s", g.Role.Kind, g.Role.Name, g.Role.at())
	}
	if g.ClusterRBAC {
		text += ", by the cluster's RBAC"
	}
	return text
}

func (o Object) at() string {
	if o.Position == "" {
		return ""
	}
	return " (" + o.Position + ")"
}

func describe(source Source, e *subjectaccessreview.Explanation) *Grant {
	if e.Grant == nil {
		return nil
	}
	locate := func(o tenancy.Object) Object {
		return Object{o.Kind, o.Namespace, o.Name, source.Position(state.Key(o))}
	}
	grant := &Grant{
		Description: e.Grant.String(), ClusterRBAC: e.Decision == authorizer.DecisionNoOpinion,
		Object: locate(e.Grant.Origin),
	}
	if e.Grant.Origin.Kind == tenancy.ABACFileKind {
		grant.Object.Position = fmt.Sprintf("%s:%d", e.Grant.Origin.Name, e.Grant.Line)
	}
	if e.Grant.Role.Name != "" {
		grant.Role = new(locate(e.Grant.Role))
	}
	return grant
}

// allowed is the outcome for the caller, once the cluster's RBAC has had its turn.
func allowed(e *subjectaccessreview.Explanation) bool {
	return e.Decision == authorizer.DecisionAllow || e.Decision == authorizer.DecisionNoOpinion && e.Grant != nil
}

func ask(
	ctx context.Context, source Source, request authorizer.AttributesRecord,
) (*subjectaccessreview.Explanation, error) {
	return subjectaccessreview.New(source).Explain(ctx, request)
}
