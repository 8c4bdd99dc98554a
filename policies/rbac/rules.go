// Package rbac decides what Kubernetes RBAC objects grant to a user. It knows nothing about tenants: package tenancy
// chooses which bindings apply to a caller.
package rbac

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/authorization/authorizer"
)

// Rules is the body of a role.
type Rules []rbacv1.PolicyRule

// Allow reports whether any rule covers the request, as the API server's RBAC would.
func (rules Rules) Allow(request authorizer.Attributes) bool {
	for i := range rules {
		if covers(&rules[i], request) {
			return true
		}
	}
	return false
}

func covers(rule *rbacv1.PolicyRule, request authorizer.Attributes) bool {
	if !listed(rule.Verbs, request.GetVerb()) {
		return false
	}
	if !request.IsResourceRequest() {
		return coversPath(rule.NonResourceURLs, request.GetPath())
	}
	return listed(rule.APIGroups, request.GetAPIGroup()) &&
		coversResource(rule.Resources, request.GetResource(), request.GetSubresource()) &&
		(len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, request.GetName()))
}

func listed(values []string, value string) bool {
	return slices.Contains(values, value) || slices.Contains(values, "*")
}

func coversResource(patterns []string, resource, subresource string) bool {
	if subresource == "" {
		return listed(patterns, resource)
	}
	return listed(patterns, resource+"/"+subresource) || slices.Contains(patterns, "*/"+subresource)
}

func coversPath(patterns []string, path string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return pattern == path ||
			strings.HasSuffix(pattern, "*") && strings.HasPrefix(path, strings.TrimRight(pattern, "*"))
	})
}
