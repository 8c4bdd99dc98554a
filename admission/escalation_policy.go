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
	everywhere := r.lastingAuthorIn(r.widestReach())
	if everywhere.holds(rbac.Right{
		Verb: "escalate", APIGroup: accessPolicies.Group, Resource: accessPolicies.Resource, Name: c.new.Name,
		Named: true,
	}) {
		return nil
	}
	for _, rule := range rules {
		line, author := abac.NewLine(rule, tenancy.Author(r.namespace), 0), everywhere
		if place := r.view.PlaceOf(line.Namespace); r.place.IsTenantNamespace() && place.Tenant == r.place.Tenant {
			author = r.lastingAuthorIn(place)
		}
		line.Namespace = "*"
		if line.ClusterRole != "" {
			err = r.mayBind(author, rbacv1.RoleRef{Kind: "ClusterRole", Name: line.ClusterRole})
		} else {
			err = author.mayGrant(r.withSubresources(line.Rules(""), line.Readonly))
		}
		if err != nil {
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

// withSubresources adds the RBAC rules for the subresources that an ABAC line covers without naming them.
func (r *request) withSubresources(rules rbac.Rules, readonly bool) rbac.Rules {
	if len(rules) == 0 || len(rules[0].Resources) == 0 {
		return rules
	}
	resource := schema.GroupResource{Group: rules[0].APIGroups[0], Resource: rules[0].Resources[0]}
	more := rbacv1.PolicyRule{Verbs: rules[0].Verbs, APIGroups: rules[0].APIGroups}
	var subresources []string
	switch {
	case resource == pods && readonly:
		more.Verbs, subresources = []string{"get"}, []string{"log"}
	case resource.Group == "" && readonly:
	case resource.Group == "":
		subresources = rbac.PowerfulSubresources(resource.Resource)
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
