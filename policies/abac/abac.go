// Package abac parses Kubernetes ABAC policy files, and decides what each line grants. Package tenancy chooses which
// lines apply to a caller and a namespace.
package abac

import (
	"cmp"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/rbac"
)

// Line is an AccessRule with its defaults filled in.
type Line struct {
	v1alpha1.AccessRule
	// Number is its line in a file, or its index in an AccessPolicy.
	Number int
}

// NewLine fills in a rule's defaults. author is the tenant whose home holds the rule, or the system tenant.
// Only the system can write a rule for another tenant's space.
func NewLine(rule v1alpha1.AccessRule, author string, number int) Line {
	rule.Tenant = cmp.Or(v1alpha1.FoldTenantName(rule.Tenant), author)
	rule.Space = v1alpha1.FoldTenantName(rule.Space)
	if rule.Space == "" || author != v1alpha1.SystemTenant {
		rule.Space = author
	}
	// As in Kubernetes, "*" as the user or the group means every authenticated user, whatever the other field says.
	if rule.User == "*" || rule.Group == "*" {
		rule.User, rule.Group = "", user.AllAuthenticated
	}
	return Line{rule, number}
}

// Names reports whether the line's user and group both match. It does not look at the tenant.
func (l *Line) Names(who user.Info) bool {
	return (l.User != "" || l.Group != "") &&
		(l.User == "" || l.User == who.GetName()) &&
		(l.Group == "" || slices.Contains(who.GetGroups(), l.Group))
}

// Rules returns what the line grants in a namespace. For "" it returns what the line grants outside namespaces.
// Unlike in RBAC, a resource in these rules also covers all its subresources.
func (l *Line) Rules(namespace string) (rules rbac.Rules) {
	verbs := []string{rbacv1.VerbAll}
	if l.Readonly {
		verbs = []string{"get", "list", "watch"}
	}
	if l.Resource != "" && (l.Namespace == "*" || l.Namespace == namespace) {
		rules = append(rules, rbacv1.PolicyRule{
			Verbs: verbs, APIGroups: []string{l.APIGroup}, Resources: []string{l.Resource},
		})
	}
	if l.NonResourcePath != "" && namespace == "" {
		rules = append(rules, rbacv1.PolicyRule{Verbs: verbs, NonResourceURLs: []string{l.NonResourcePath}})
	}
	return rules
}
