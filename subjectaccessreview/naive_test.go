package subjectaccessreview_test

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
)

// This is the manual's decision order for plainRequests, written as a scan of
// every object. It shares no deciding code with the product.

const system = "system"

func (o objects) tenant(name string) *v1alpha1.Tenant {
	tenant, _ := o[state.Key{Kind: "Tenant", Name: name}].(*v1alpha1.Tenant)
	return tenant
}

func (o objects) known(tenant string) string {
	if tenant != system && o.tenant(tenant) == nil {
		return ""
	}
	return tenant
}

// spaceOf is empty for a namespace that is missing or nobody's.
func (o objects) spaceOf(name string) string {
	namespace := o[state.Key{Kind: "Namespace", Name: name}]
	if namespace == nil {
		return ""
	}
	label, labelled := namespace.GetLabels()[v1alpha1.TenantKey]
	switch {
	case !labelled && strings.HasPrefix(name, "tenant-") && o.tenant(strings.TrimPrefix(name, "tenant-")) != nil:
		return ""
	case !labelled || name == "kube-system" || name == v1alpha1.SystemHome:
		return system
	case strings.HasPrefix(name, "tenant-") && name != "tenant-"+label:
		return ""
	}
	return o.known(label)
}

func (o objects) tenantOf(who user.Info) string {
	if parts := strings.Split(who.GetName(), ":"); len(parts) == 4 {
		return o.spaceOf(parts[2])
	}
	return o.known(strings.Join(who.GetExtra()[v1alpha1.TenantKey], ""))
}

func (o objects) roleAllows(namespace string, ref rbacv1.RoleRef, r authorizer.AttributesRecord) bool {
	var rules []rbacv1.PolicyRule
	if role, ok := o[state.Key{Kind: ref.Kind, Name: ref.Name}].(*rbacv1.ClusterRole); ok {
		rules = role.Rules
	} else if role, ok := o[state.Key{Kind: ref.Kind, Namespace: namespace, Name: ref.Name}].(*rbacv1.Role); ok {
		rules = role.Rules
	}
	has := func(list []string, value string) bool {
		return slices.Contains(list, "*") || slices.Contains(list, value)
	}
	return slices.ContainsFunc(rules, func(rule rbacv1.PolicyRule) bool {
		return has(rule.Verbs, r.Verb) &&
			(r.ResourceRequest && has(rule.Resources, r.Resource) ||
				!r.ResourceRequest && has(rule.NonResourceURLs, r.Path))
	})
}

// question is a request with its caller's tenant and its target's space.
type question struct {
	authorizer.AttributesRecord
	world         objects
	tenant, space string
}

func (q question) names(kind, name string) bool {
	return kind == "User" && name == q.User.GetName() || kind == "Group" && slices.Contains(q.User.GetGroups(), name)
}

func (q question) isAmong(owners []v1alpha1.Subject) bool {
	return slices.ContainsFunc(owners, func(s v1alpha1.Subject) bool {
		return cmp.Or(s.Tenant, q.space) == q.tenant && q.names(string(s.Kind), s.Name)
	})
}

func (q question) bound(namespace string, ref rbacv1.RoleRef, subjects []rbacv1.Subject) bool {
	return q.names(subjects[0].Kind, subjects[0].Name) && q.world.roleAllows(namespace, ref, q.AttributesRecord)
}

func (q question) inScope(ref rbacv1.RoleRef) bool {
	role := q.world[state.Key{Kind: ref.Kind, Name: ref.Name}]
	if role == nil || q.tenant != system {
		return true
	}
	scope, target := role.GetAnnotations()[v1alpha1.ScopeAnnotation], q.world.tenant(q.space)
	return scope == "cluster" || scope == system && q.space == system ||
		scope == "tier=free" && target != nil && target.Labels["tier"] == "free"
}

func (q question) shared(policy *v1alpha1.AccessPolicy) bool {
	author, line := q.world.spaceOf(policy.Namespace), policy.Spec.Rules[0]
	if policy.Namespace == v1alpha1.SystemHome {
		line.Space = cmp.Or(line.Space, system)
	} else if line.Space = author; policy.Namespace != "tenant-"+author {
		return false
	}
	return cmp.Or(line.Tenant, author) == q.tenant && (q.names("User", line.User) || q.names("Group", line.Group)) &&
		(line.Space == q.space || line.Space == "*" && (q.tenant == system || q.space != "")) &&
		q.ResourceRequest && (line.Namespace == "*" || line.Namespace == q.Namespace) &&
		(line.Resource == "*" || line.Resource == q.Resource) && (!line.Readonly || q.IsReadOnly())
}

// leftToRBAC reports whether a binding that is no grant has the cluster's RBAC allow, within its scope.
func (q question) leftToRBAC(object metav1.Object) bool {
	o, ok := object.(*rbacv1.RoleBinding)
	return ok && o.Namespace == q.Namespace && q.bound(o.Namespace, o.RoleRef, o.Subjects) && q.inScope(o.RoleRef)
}

// grantedBy also says whether the object would have the cluster's RBAC allow out of scope.
func (q question) grantedBy(object metav1.Object) (granted, outOfScope bool) {
	switch o := object.(type) {
	case *v1alpha1.Tenant:
		return o.Name == q.space && q.isAmong(o.Spec.Owners), false
	case *corev1.Namespace:
		owners, _ := v1alpha1.ParseOwners(o.Annotations[v1alpha1.OwnersAnnotation])
		return o.Name == q.Namespace && q.world.tenant(q.space) != nil && q.isAmong(owners), false
	case *v1alpha1.AccessPolicy:
		return q.shared(o), false
	case *rbacv1.ClusterRoleBinding:
		bound := q.tenant == system && q.bound("", o.RoleRef, o.Subjects)
		return bound && q.inScope(o.RoleRef), bound && !q.inScope(o.RoleRef)
	case *rbacv1.RoleBinding:
		bound, here := q.bound(o.Namespace, o.RoleRef, o.Subjects), o.Namespace == q.Namespace
		fromHome := o.Namespace == "tenant-"+q.space && q.world.spaceOf(o.Namespace) == q.space && o.Annotations == nil
		return bound && q.tenant == q.space && (here || fromHome) && q.inScope(o.RoleRef), bound && here &&
			!q.inScope(o.RoleRef)
	}
	return false, false
}

func (o objects) decide(r authorizer.AttributesRecord) authorizer.Decision {
	q := question{r, o, o.tenantOf(r.User), o.spaceOf(r.Namespace)}
	if !r.ResourceRequest || q.tenant == system && r.Namespace == "nowhere" {
		q.space = system
	}
	var granted, outOfScope, byRBAC bool
	for _, object := range o {
		g, out := q.grantedBy(object)
		granted, outOfScope, byRBAC = granted || g, outOfScope || out, byRBAC || q.leftToRBAC(object)
	}
	own, target := o.tenant(q.tenant), o.tenant(q.space)
	switch {
	case q.tenant == "":
		return deny
	case q.tenant == system && granted:
		return allow
	case q.tenant == system && outOfScope && !byRBAC:
		return deny
	case q.tenant == system:
		return noOpinion
	case own.Spec.Suspended || target != nil && target.Spec.Suspended:
		return deny
	case target != nil && target.Spec.Ceiling != "" &&
		!o.roleAllows("", rbacv1.RoleRef{Kind: "ClusterRole", Name: target.Spec.Ceiling}, r):
		return deny
	case granted:
		return allow
	case q.tenant == q.space:
		return noOpinion
	}
	return deny
}
