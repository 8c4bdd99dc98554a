// Package keystoneauth decides what a policy of k8s-keystone-auth, in either of its formats, allows.
package keystoneauth

import (
	"slices"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
)

// The extras that k8s-keystone-auth gives a user.
const (
	extraPrefix      = "alpha.kubernetes.io/identity/"
	RolesExtra       = extraPrefix + "roles"
	ProjectIDExtra   = extraPrefix + "project/id"
	ProjectNameExtra = extraPrefix + "project/name"
	DomainIDExtra    = extraPrefix + "user/domain/id"
	DomainNameExtra  = extraPrefix + "user/domain/name"
)

// Policy is a parsed policy file. It is immutable. A nil Policy allows nothing.
type Policy struct {
	Grants []*Grant

	// byTrait indexes each grant by the values of one of its conditions. Grants without conditions are in anybody.
	byTrait map[trait][]*Grant
	anybody []*Grant
}

// Grant is what one entry gives on resources, or on paths.
type Grant struct {
	// Entry counts from 1.
	Entry int
	Rules []Rule
	Paths []PathRule

	// conditions must all hold.
	conditions []condition
}

// A condition holds for a user with any of its values.
type condition struct {
	kind   string
	values []string
}

type trait struct{ kind, value string }

// traitKinds is sorted with the most selective kind first.
var traitKinds = []string{"project", "user", "group", "role"}

func traitsOf(who user.Info, kind string) []string {
	switch extra := who.GetExtra(); kind {
	case "project":
		return slices.Concat(extra[ProjectIDExtra], extra[ProjectNameExtra])
	case "user":
		return []string{who.GetName()} // k8s-keystone-auth never matches the ID, although its manual says so
	case "group":
		return who.GetGroups()
	default:
		return extra[RolesExtra]
	}
}

func (p *Policy) add(grant *Grant) {
	if len(grant.Rules)+len(grant.Paths) == 0 {
		return
	}
	p.Grants = append(p.Grants, grant)
	if len(grant.conditions) == 0 {
		p.anybody = append(p.anybody, grant)
		return
	}
	best := slices.MinFunc(grant.conditions, func(a, b condition) int {
		return slices.Index(traitKinds, a.kind) - slices.Index(traitKinds, b.kind)
	})
	for _, value := range best.values {
		key := trait{best.kind, value}
		p.byTrait[key] = append(p.byTrait[key], grant)
	}
}

// Allows reports whether the policy allows the request. It returns false for a user without extras, such as an
// anonymous user.
func (p *Policy) Allows(request authorizer.Attributes) bool {
	who := request.GetUser()
	if p == nil || who.GetExtra() == nil {
		return false
	}
	allows := func(grant *Grant) bool { return grant.covers(request) && grant.IsFor(who) }
	for _, kind := range traitKinds {
		for _, value := range traitsOf(who, kind) {
			if slices.ContainsFunc(p.byTrait[trait{kind, value}], allows) {
				return true
			}
		}
	}
	return slices.ContainsFunc(p.anybody, allows)
}

// IsFor reports whether the user meets the entry's conditions.
func (g *Grant) IsFor(who user.Info) bool {
	return !slices.ContainsFunc(g.conditions, func(c condition) bool {
		return !slices.ContainsFunc(traitsOf(who, c.kind), func(value string) bool {
			return slices.Contains(c.values, value)
		})
	})
}

func (g *Grant) covers(request authorizer.Attributes) bool {
	if request.IsResourceRequest() {
		return slices.ContainsFunc(g.Rules, func(rule Rule) bool { return rule.covers(request) })
	}
	return slices.ContainsFunc(g.Paths, func(rule PathRule) bool { return rule.covers(request) })
}
