package rego

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/rbac"
)

// matcher evaluates spec.match as Gatekeeper does. The zero value matches every review.
type matcher struct {
	v1alpha1.RegoMatch
	requests                  rbac.Rules
	namespace, tenant, object labels.Selector
}

// newMatcher requires a match that has passed validation.
func newMatcher(match v1alpha1.RegoMatch) matcher {
	m := matcher{
		RegoMatch: match, namespace: selectorOf(match.NamespaceSelector), tenant: selectorOf(match.TenantSelector),
		object: selectorOf(match.LabelSelector),
	}
	if len(m.Operations) == 0 {
		m.Operations = []string{"CREATE", "UPDATE"}
	}
	orAll := func(list []string) []string {
		if len(list) == 0 {
			return []string{"*"}
		}
		return list
	}
	rule := rbacv1.PolicyRule{Verbs: orAll(m.Verbs), APIGroups: orAll(m.APIGroups), Resources: orAll(m.Resources)}
	if len(m.APIGroups)+len(m.Resources) == 0 {
		rule.NonResourceURLs = []string{"*"}
	}
	m.requests = rbac.Rules{rule}
	return m
}

func selectorOf(written *metav1.LabelSelector) labels.Selector {
	if written == nil {
		return nil
	}
	selector, _ := metav1.LabelSelectorAsSelector(written)
	return selector
}

var namespaceKind = schema.GroupKind{Kind: "Namespace"}

func (m *matcher) matches(r *Review) bool {
	if r.Target != nil && !r.Unknown.Target && !selects(m.tenant, r.Target.Labels) {
		return false
	}
	inNamespace := r.Namespace.Name != "" && !r.isAboutNamespace()
	if m.Scope == "Cluster" && inNamespace || m.Scope == "Namespaced" && !inNamespace && !r.AllNamespaces {
		return false
	}
	if r.Access != nil {
		// A list request has no name and returns every object, so it matches any name.
		name := r.Access.GetName()
		return m.matchesRequest(r.Access) && m.matchesNamespaceOf(r) &&
			(name == "" || m.matchesName(name, ""))
	}
	if !listed(m.Operations, string(r.Admission.Operation)) || !m.matchesKind(r.kind()) {
		return false
	}
	if r.isAboutNamespace() {
		return slices.ContainsFunc(r.metadata(), func(o metadata) bool {
			return m.matchesObject(o) && m.matchesNamespace(o.Name) && selects(m.namespace, o.Labels)
		})
	}
	return m.matchesNamespaceOf(r) &&
		(m.Name == "" && m.object == nil || slices.ContainsFunc(r.metadata(), m.matchesObject))
}

// matchesRequest also matches a tenant's own API group by the name that the tenant uses.
func (m *matcher) matchesRequest(request authorizer.Attributes) bool {
	if m.requests == nil || m.requests.Allow(request) {
		return true
	}
	group, tenant := v1alpha1.Unqualify(request.GetAPIGroup())
	return tenant != "" && m.requests.Allow(inGroup{request, group})
}

type inGroup struct {
	authorizer.Attributes
	group string
}

func (g inGroup) GetAPIGroup() string { return g.group }

func (m *matcher) matchesObject(object metadata) bool {
	return selects(m.object, object.Labels) && m.matchesName(object.Name, object.GenerateName)
}

func (m *matcher) matchesKind(kind schema.GroupKind) bool {
	ownGroup, _ := v1alpha1.Unqualify(kind.Group)
	return len(m.Kinds) == 0 || slices.ContainsFunc(m.Kinds, func(entry v1alpha1.KindMatch) bool {
		return (listed(entry.APIGroups, kind.Group) || listed(entry.APIGroups, ownGroup)) &&
			listed(entry.Kinds, kind.Kind)
	})
}

func namesNamespaces(match v1alpha1.RegoMatch) bool {
	return slices.ContainsFunc(match.Kinds, func(entry v1alpha1.KindMatch) bool {
		return slices.Contains(entry.Kinds, namespaceKind.Kind)
	})
}

func (m *matcher) matchesNamespaceOf(r *Review) bool {
	return r.Namespace.Name == "" ||
		m.matchesNamespace(r.Namespace.Name) && (r.Unknown.Namespace || selects(m.namespace, r.Namespace.Labels))
}

func (m *matcher) matchesNamespace(name string) bool {
	fits := func(pattern string) bool { return fits(pattern, name) }
	return name == "" || (len(m.Namespaces) == 0 || slices.ContainsFunc(m.Namespaces, fits)) &&
		!slices.ContainsFunc(m.ExcludedNamespaces, fits)
}

func (m *matcher) matchesName(name, generateName string) bool {
	return m.Name == "" || fits(m.Name, name) ||
		generateName != "" && strings.HasSuffix(m.Name, "*") && fits(m.Name, generateName)
}

func fits(pattern, name string) bool {
	text, anyStart := strings.CutPrefix(pattern, "*")
	switch text, anyEnd := strings.CutSuffix(text, "*"); {
	case anyStart && anyEnd:
		return strings.Contains(name, text)
	case anyStart:
		return strings.HasSuffix(name, text)
	case anyEnd:
		return strings.HasPrefix(name, text)
	}
	return name == pattern
}

func listed(list []string, value string) bool {
	return len(list) == 0 || slices.Contains(list, value) || slices.Contains(list, "*")
}

func selects(selector labels.Selector, set map[string]string) bool {
	return selector == nil || selector.Matches(labels.Set(set))
}
