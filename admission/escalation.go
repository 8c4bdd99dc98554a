package admission

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// escalation refuses an object that grants more than its author holds in every
// place that it reaches. This check ignores ceilings and forbidden requests.
// Both still apply when the grant is used.
func escalation(r *request) error {
	switch {
	case r.SubResource != "" || r.isMaster():
		return nil
	case r.resource == accessPolicies:
		return policyEscalation(r)
	case r.resource == roleTemplates:
		return templateEscalation(r)
	case r.resource == namespaces && r.view.Caller.IsSystem():
		return ownerEscalation(r)
	case r.resource == tenants && r.view.Caller.IsSystem():
		return tenantEscalation(r)
	case r.resource == tenantClasses:
		return classEscalation(r)
	case !r.place.IsTenantNamespace():
		return nil // RBAC's own escalation check applies outside tenants' namespaces
	case r.resource == roles:
		return roleEscalation(r)
	case r.resource == roleBindings:
		return bindingEscalation(r)
	}
	return nil
}

// A Role in a home may be bound there already, and so reach the whole tenant.
func roleEscalation(r *request) error {
	c, err := decode[rbacv1.Role](r)
	if err != nil {
		return err
	}
	author := r.authorIn(r.reach(r.place.Namespace.IsHome()))
	if author.holds(rbac.Right{
		Verb: "escalate", APIGroup: roles.Group, Resource: roles.Resource, Name: c.new.Name, Named: true,
	}) {
		return nil
	}
	author.grants = append(author.grants, tenancy.Grant{Rules: c.old.Rules})
	return author.mayGrant(c.new.Rules)
}

func bindingEscalation(r *request) error {
	c, err := decode[rbacv1.RoleBinding](r)
	if err != nil {
		return err
	}
	isTenantWide := func(binding *rbacv1.RoleBinding) bool {
		_, local := binding.Annotations[v1alpha1.ScopeAnnotation]
		return r.place.Namespace.IsHome() && !local
	}
	role, wide := c.new.RoleRef, isTenantWide(&c.new)
	if r.updates() && role == c.old.RoleRef && len(added(c.old.Subjects, c.new.Subjects)) == 0 &&
		(!wide || isTenantWide(&c.old)) {
		return nil
	}
	return r.mayBind(r.authorIn(r.reach(wide)), role)
}

// mayBind refuses a reference to a role, unless the author holds its rules or the verb "bind" on it.
func (r *request) mayBind(author *author, role rbacv1.RoleRef) (err error) {
	lookup := tenancy.Lookup{Payer: r.view.Caller.Tenant.Name}
	bind := rbac.Right{Verb: "bind", APIGroup: roles.Group, Resource: "clusterroles", Name: role.Name, Named: true}
	if role.Kind != "ClusterRole" {
		lookup.Namespace, bind.Resource = r.namespace, roles.Resource
	}
	if author.holds(bind) {
		return nil
	}
	if own, isOwn := r.view.OwnRole(r.namespace, role.Name); isOwn && role.Kind == "ClusterRole" &&
		r.view.Role("", role.Name) == nil {
		lookup.Namespace, role.Kind, role.Name = own.Namespace, own.Kind, own.Name
	}
	if r.view.FaultOf(tenancy.Object{Kind: role.Kind, Namespace: lookup.Namespace, Name: role.Name}) != nil {
		return refusal.RoleDefinedTwice.With(role.Kind, role.Name)
	}
	// The snapshot may lack the role, because a chart creates a Role and its binding within milliseconds.
	rules := r.view.Role(lookup.Namespace, role.Name)
	if rules == nil {
		if rules, err = r.source.LookUpRole(r.ctx, lookup, role.Name); err != nil {
			return err
		}
	}
	if rules == nil {
		return refusal.RoleMissing.With(role.Kind, role.Name)
	}
	// A RoleBinding does not grant a ClusterRole's rules for non-resource URLs.
	return author.mayGrant(slices.DeleteFunc(slices.Clone(rules), func(rule rbacv1.PolicyRule) bool {
		return len(rule.Resources) == 0
	}))
}

// The controller writes a template's Roles and bindings with its own rights, so this is the only check on them.
func templateEscalation(r *request) error {
	c, err := decode[v1alpha1.RoleTemplate](r)
	if err != nil || r.updates() && equality.Semantic.DeepEqual(c.old.Spec, c.new.Spec) {
		return err
	}
	// Even a Role for the home alone may be bound there already, for the whole tenant.
	author := r.lastingAuthorIn(r.widestReach())
	if author.holds(rbac.Right{
		Verb: "escalate", APIGroup: roleTemplates.Group, Resource: roleTemplates.Resource, Name: c.new.Name,
		Named: true,
	}) {
		return nil
	}
	return author.mayGrant(c.new.Spec.Rules)
}

// An owner holds every right in the namespace, so a system caller who changes the owners must hold them too.
func ownerEscalation(r *request) error {
	if !r.updates() {
		return nil
	}
	c, err := decode[corev1.Namespace](r)
	if err != nil || c.old.Annotations[v1alpha1.OwnersAnnotation] == c.new.Annotations[v1alpha1.OwnersAnnotation] {
		return err
	}
	r.view = *r.view.With(&c.old)
	if !r.lastingAuthorIn(r.view.PlaceOf(c.old.Name)).holds(everything) {
		return refusal.NamespaceOwnerEscalation.With(c.old.Name)
	}
	return nil
}

// The ownership guard has checked that a tenant caller is an owner. A system caller may only have the right to update
// the Tenant, and must not use that to make itself an owner.
func tenantOwnerEscalation(r *request, c *change[v1alpha1.Tenant]) error {
	if !r.updates() || len(added(c.old.Spec.Owners, c.new.Spec.Owners)) == 0 {
		return nil
	}
	author := r.lastingAuthorIn(tenancy.Place{Tenant: r.view.With(&c.old).Tenant(c.old.Name)})
	if author.holds(everything) ||
		author.holds(rbac.Right{
			Verb: "escalate", APIGroup: tenants.Group, Resource: tenants.Resource, Name: c.old.Name, Named: true,
		}) {
		return nil
	}
	return refusal.TenantOwnerEscalation.With(c.old.Name)
}
