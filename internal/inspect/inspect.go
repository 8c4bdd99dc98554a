// Package inspect implements explain, who-can, access, audit and usage. Every decision comes from the server's own
// code. This package only chooses which requests to ask about, and formats the results.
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

// Object identifies an object. Position is its "file:line", if it comes from a policy file.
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
	text := g.Description + g.Object.location()
	if g.Role != nil {
		text += fmt.Sprintf(" to %s %q%s", g.Role.Kind, g.Role.Name, g.Role.location())
	}
	if g.ClusterRBAC {
		text += ", by the cluster's RBAC"
	}
	return text
}

func (o Object) location() string {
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

// allowed returns the final outcome for the caller, including the decision of the cluster's RBAC.
func allowed(e *subjectaccessreview.Explanation) bool {
	return e.Decision == authorizer.DecisionAllow || e.Decision == authorizer.DecisionNoOpinion && e.Grant != nil
}

func ask(
	ctx context.Context, source Source, request authorizer.AttributesRecord,
) (*subjectaccessreview.Explanation, error) {
	return subjectaccessreview.New(source).Explain(ctx, request)
}
