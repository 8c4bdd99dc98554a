package tenancy

import (
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/policies/rbac"
)

// The kinds of a Grant's Origin that are not Kubernetes' own.
const (
	AccessPolicyKind = "AccessPolicy"
	// ABACFileKind has the file's path for a name.
	ABACFileKind = "ABAC file"

	tenantKind      = "Tenant"
	namespaceKind   = "Namespace"
	providerKind    = "IdentityProvider"
	clusterRoleKind = "ClusterRole"
)

// Object names an object.
type Object struct{ Kind, Namespace, Name string }

func (o Object) String() string {
	if o.Namespace != "" {
		o.Name = o.Namespace + "/" + o.Name
	}
	return string(strconv.AppendQuote(append(make([]byte, 0, 128), o.Kind+" "...), o.Name))
}

// Grant is a list of RBAC rules that a caller holds, with where it comes from.
type Grant struct {
	Rules rbac.Rules
	// Origin is the object that names the caller. Role is the role that has the rules, if Origin refers to one.
	Origin, Role Object
	// Line is an ABAC file's line, or the index of an AccessPolicy's rule.
	Line int
	// Lent marks a grant from an AccessPolicy that expires, or that a tenant gives to a caller from another tenant.
	Lent bool

	// keystoneRole is like `project role "admin"`.
	keystoneRole string
	owner        bool
	subresources subresources
	// readsOnly is set for a share with a team that is frozen.
	readsOnly bool
}

// subresources says which ones a rule for their resource covers. ABAC's rules cover more than RBAC's.
type subresources int

const (
	onlyNamed subresources = iota
	allButConnections
	allSubresources
)

// connections are the subresources that a GET opens although they do more than read.
var connections = []string{"attach", "exec", "portforward", "proxy"}

// String names the grant's source in words that its holder may see.
func (g Grant) String() string {
	switch {
	case g.keystoneRole != "":
		return "Keystone " + g.keystoneRole
	case g.owner:
		return "ownership of " + g.Origin.String()
	case g.Origin.Kind == ABACFileKind:
		return fmt.Sprintf("line %d of the ABAC file", g.Line)
	case g.Origin.Kind == AccessPolicyKind:
		return fmt.Sprintf("%s, rules[%d]", g.Origin, g.Line)
	}
	return g.Origin.String()
}

// Allows reports whether the grant covers a request.
func (g Grant) Allows(request authorizer.Attributes) bool {
	if g.readsOnly && !isRead(request.GetVerb(), request.GetSubresource()) {
		return false
	}
	if g.subresources == onlyNamed || request.GetSubresource() == "" {
		return g.Rules.Allow(request)
	}
	return g.Includes(rbac.Right{
		Verb: request.GetVerb(), APIGroup: request.GetAPIGroup(), Resource: request.GetResource(),
		Subresource: request.GetSubresource(),
	})
}

// Includes reports whether the grant has the whole of a right.
func (g Grant) Includes(right rbac.Right) bool {
	if g.readsOnly && (!isRead(right.Verb, right.Subresource) || right.Resource == "*") {
		return false
	}
	// RBAC's "*" has every subresource.
	if g.subresources == allButConnections &&
		(slices.Contains(connections, right.Subresource) || right.Resource == "*" && right.Subresource == "") {
		return false
	}
	if g.subresources != onlyNamed {
		right.Subresource = ""
	}
	return g.Rules.Include(right)
}

func isRead(verb, subresource string) bool {
	return slices.Contains([]string{"get", "list", "watch"}, verb) && !slices.Contains(connections, subresource)
}
