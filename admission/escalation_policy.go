package admission

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/abac"
	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func policyEscalation(r *request) error {
	c, err := decode[v1alpha1.AccessPolicy](r)
	if err != nil {
		return err
	}
	rules := c.new.Spec.Rules
	if r.updates() && !lastsLonger(&c.new.Spec, &c.old.Spec) {
		rules = added(c.old.Spec.Rules, rules)
	}
	// The system's lines can reach any space, so their author must hold them everywhere.
	whole := r.reach(true)
	if !r.place.IsTenants() {
		whole = tenancy.Place{}
	}
	everywhere := r.lastingAuthorIn(whole)
	if everywhere.holds(rbac.Right{Verb: "escalate", APIGroup: accessPolicies.Group, Resource: accessPolicies.Resource, Name: c.new.Name, Named: true}) {
		return nil
	}
	for _, rule := range rules {
		line, author := abac.NewLine(rule, tenancy.Author(r.namespace), 0), everywhere
		if place := r.view.PlaceOf(line.Namespace); r.place.IsTenants() && place.Tenant == r.place.Tenant {
			author = r.lastingAuthorIn(place)
		}
		line.Namespace = "*"
		if err := author.mayGrant(r.withSubresources(line.Rules(""), line.Readonly)); err != nil {
			return err
		}
	}
	return nil
}

func lastsLonger(spec, than *v1alpha1.AccessPolicySpec) bool {
	after, _ := spec.Expiry()
	before, err := than.Expiry()
	return err != nil || before != nil && (after == nil || after.After(*before))
}

// The subresources that give more than their resource does. A line covers them unasked.
var (
	readSubresources  = map[string][]string{"pods": {"log"}}
	writeSubresources = map[string][]string{
		"pods":            {"attach", "ephemeralcontainers", "eviction", "exec", "log", "portforward", "proxy", "resize"},
		"serviceaccounts": {"token"},
		"services":        {"proxy"},
	}
)

// withSubresources spells an ABAC line's rules out as RBAC would need them.
func (r *request) withSubresources(rules rbac.Rules, readonly bool) rbac.Rules {
	if len(rules) == 0 || len(rules[0].Resources) == 0 {
		return rules
	}
	resource := schema.GroupResource{Group: rules[0].APIGroups[0], Resource: rules[0].Resources[0]}
	more := rbacv1.PolicyRule{Verbs: rules[0].Verbs, APIGroups: rules[0].APIGroups}
	var subresources []string
	switch {
	case resource.Group == "" && readonly:
		more.Verbs, subresources = []string{"get"}, readSubresources[resource.Resource]
	case resource.Group == "":
		subresources = writeSubresources[resource.Resource]
	case tenancy.IsBuiltIn(resource.Group) || readonly && r.view.IsCustom(resource):
	case r.view.IsCustom(resource):
		subresources = []string{"status"}
	default:
		more.Resources = []string{"*"} // an aggregated API can have any
	}
	for _, subresource := range subresources {
		more.Resources = append(more.Resources, resource.Resource+"/"+subresource)
	}
	return append(slices.Clip(rules), more)
}
