package rbac

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/authorization/authorizer"
)

// Right is the smallest part of a rule: one verb on one resource or path. A "*" in a Right is not expanded, so only a
// rule with "*" in the same field covers it.
type Right struct {
	Verb, APIGroup, Resource, Subresource, Path string
	// Name counts only if Named is set; otherwise the right is on every name.
	Name  string
	Named bool
}

// Rights yields the rights of the rules one by one. k8s.io/component-helpers builds the whole list at once, which is
// unsafe: a Role of a few kilobytes can have a billion rights.
func (rules Rules) Rights() iter.Seq[Right] {
	return func(yield func(Right) bool) {
		for i := range rules {
			for _, verb := range rules[i].Verbs {
				if !rightsOf(&rules[i], verb, yield) {
					return
				}
			}
		}
	}
}

func rightsOf(rule *rbacv1.PolicyRule, verb string, yield func(Right) bool) bool {
	for _, path := range rule.NonResourceURLs {
		if !yield(Right{Verb: verb, Path: path}) {
			return false
		}
	}
	names := rule.ResourceNames
	if len(names) == 0 {
		names = []string{""}
	}
	for _, group := range rule.APIGroups {
		for _, written := range rule.Resources {
			resource, subresource, _ := strings.Cut(written, "/")
			for _, name := range names {
				right := Right{
					Verb: verb, APIGroup: group, Resource: resource, Subresource: subresource, Name: name,
					Named: len(rule.ResourceNames) > 0,
				}
				if !yield(right) {
					return false
				}
			}
		}
	}
	return true
}

// Include reports whether the rules grant the whole of a right.
func (rules Rules) Include(right Right) bool {
	request := right.Request()
	return slices.ContainsFunc(rules, func(rule rbacv1.PolicyRule) bool {
		return (right.Named || len(rule.ResourceNames) == 0) && covers(&rule, request)
	})
}

// Request returns a request for the right, with no user or namespace.
func (r Right) Request() *authorizer.AttributesRecord {
	return &authorizer.AttributesRecord{
		Verb: r.Verb, Path: r.Path, ResourceRequest: r.Path == "",
		APIGroup: r.APIGroup, Resource: r.Resource, Subresource: r.Subresource, Name: r.Name,
	}
}

// Target returns the right's path, or its resource in the form "deployments.apps/scale".
func (r Right) Target() string {
	target := r.Path + r.Resource
	if r.APIGroup != "" {
		target += "." + r.APIGroup
	}
	if r.Subresource != "" {
		target += "/" + r.Subresource
	}
	return target
}

func (r Right) String() string {
	if r.Named {
		return fmt.Sprintf("%s %s %s", r.Verb, r.Target(), r.Name)
	}
	return r.Verb + " " + r.Target()
}

// PowerfulSubresources returns the subresources of a core resource that give more access than the resource itself.
// Callers need this list because RBAC has no wildcard such as "pods/*".
func PowerfulSubresources(resource string) []string {
	switch resource {
	case "pods":
		return []string{"attach", "ephemeralcontainers", "eviction", "exec", "log", "portforward", "proxy", "resize"}
	case "serviceaccounts":
		return []string{"token"}
	case "services":
		return []string{"proxy"}
	}
	return nil
}
