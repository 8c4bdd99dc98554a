package migrate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/tenantgate/tenantgate/internal/dropin"
	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/policies/keystoneauth"
	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func boundBy(subjects []rbacv1.Subject) func(user.Info) bool {
	return func(who user.Info) bool {
		return slices.ContainsFunc(subjects, func(s rbacv1.Subject) bool {
			return s.Kind == rbacv1.UserKind && s.Name == who.GetName() ||
				s.Kind == rbacv1.GroupKind && slices.Contains(who.GetGroups(), s.Name)
		})
	}
}

func (p *planner) addRBAC() {
	namespaces := slices.Sorted(maps.Keys(p.spaces))
	for _, grant := range p.policy.Grants {
		holders, name := p.holders(grant.IsFor), fmt.Sprint("keystone-policy-", grant.Entry)
		p.noteLosses(grant)
		for _, namespace := range namespaces {
			rules := rulesIn(namespace, grant)
			if len(rules) == 0 {
				continue
			}
			role := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: name}
			if binding := p.binding(namespace, name, holders, role); binding != nil {
				p.Objects = append(p.Objects,
					&rbacv1.Role{TypeMeta: kinds.RBACType("Role"), ObjectMeta: binding.ObjectMeta, Rules: rules},
					binding)
			}
		}
	}
	for _, old := range p.bindings.Items {
		// Skip the bindings that sync created: the provider's spec.keystone.roles replaces them.
		synced := slices.ContainsFunc(p.logins, func(l login) bool {
			return old.Name == l.User.ID+"_"+old.RoleRef.Name && p.spaces[old.Namespace].project == l.Project.ID &&
				p.sync.Syncs(dropin.RoleAssignments, l.Project)
		})
		if _, placed := p.spaces[old.Namespace]; placed && !synced {
			holders := p.holders(boundBy(old.Subjects))
			if binding := p.binding(old.Namespace, "keystone-"+old.Name, holders, old.RoleRef); binding != nil {
				p.Objects = append(p.Objects, binding)
			}
		}
	}
	for _, old := range p.clusterBindings.Items {
		if holders := p.holders(boundBy(old.Subjects)); len(holders) > 0 {
			p.note("ClusterRoleBinding %q reaches Keystone's users, such as %q. Users of a tenant get no "+
				"cluster-wide access: make them owners, or give operators system-scoped tokens.",
				old.Name, holders[0].name)
		}
	}
	if len(p.sync.RoleMappings) > 0 {
		p.note("Role mappings have no equivalent. With --kubeconfig, " +
			"RoleBindings to the names that they give are translated.")
	}
	if !p.hasCluster {
		p.note("Users are now named %s:<domain>:<name>, so existing bindings stop matching. Give --kubeconfig to "+
			"have them translated.", providerName)
	}
}

func (p *planner) noteLosses(grant *keystoneauth.Grant) {
	if len(grant.Paths) > 0 {
		p.note("Policy entry %d allows paths. Discovery, version and health are open to all; "+
			"other paths are not for tenants.", grant.Entry)
	}
	for _, rule := range grant.Rules {
		if rule.Namespaces.Except || rule.Namespaces.Has("") {
			p.note("Policy entry %d reaches beyond named namespaces. It now applies only in the namespaces that its "+
				"users' own tenant has today.", grant.Entry)
		}
		if rule.Resources.Except && len(rule.Resources.List) > 0 {
			p.note("Policy entry %d excludes resources, which RBAC cannot do. It now lists all other built-in "+
				"resources, and no custom resources.", grant.Entry)
		}
	}
	if grant.IsFor(&user.DefaultInfo{Name: "system:serviceaccount:any:one"}) && len(grant.Rules) > 0 {
		p.note("Policy entry %d is for everybody, service accounts too. It is now for Keystone's users alone.",
			grant.Entry)
	}
}

// binding returns a RoleBinding for the holders whose project is in the namespace's domain, or nil if there are none.
func (p *planner) binding(namespace, name string, holders []login, role rbacv1.RoleRef) *rbacv1.RoleBinding {
	var subjects []rbacv1.Subject
	for _, l := range holders {
		subject := rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: l.name}
		isNamesake := func(own login) bool { return own.Domain.ID == l.ProjectDomain && own.User.Name == l.User.Name }
		switch {
		case l.ProjectDomain != p.spaces[namespace].domain:
			p.note("Users of domain %q lose their access to namespace %q, which is another domain's.",
				p.domainName(l.ProjectDomain), namespace)
		case l.Domain.ID != l.ProjectDomain && slices.ContainsFunc(holders, isNamesake):
			p.note("%q is left out of %s/%s. It may have had access only because a user of another domain has the "+
				"same name: add it if it should have access.", l.name, namespace, name)
		case !slices.Contains(subjects, subject):
			if l.Domain.ID != l.ProjectDomain {
				p.note("%q, of another domain, is in %s/%s: check that it did not get in by the name of a group.",
					l.name, namespace, name)
			}
			subjects = append(subjects, subject)
		}
	}
	if subjects == nil {
		return nil
	}
	p.note("The bindings named keystone-* list users as Keystone has them now. They apply to a token for any of the " +
		"domain's projects. A later change in Keystone does not update them.")
	return &rbacv1.RoleBinding{
		TypeMeta: kinds.RBACType("RoleBinding"), ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Subjects: subjects, RoleRef: role,
	}
}

func subresources(resource string) []string {
	if slices.Contains([]string{"deployments", "replicasets", "replicationcontrollers", "statefulsets"}, resource) {
		return []string{"status", "scale"}
	}
	return append([]string{"status"}, rbac.PowerfulSubresources(resource)...)
}

func rulesIn(namespace string, grant *keystoneauth.Grant) (rules []rbacv1.PolicyRule) {
	spelt := func(names keystoneauth.Names) []string {
		if names.Except {
			return []string{"*"}
		}
		return names.List
	}
	for _, rule := range grant.Rules {
		resources := spelt(rule.Resources)
		if rule.Resources.Except && len(rule.Resources.List) > 0 {
			resources = slices.DeleteFunc(builtInResources(), func(name string) bool {
				return !rule.Resources.Has(name)
			})
		}
		var whole []string
		for _, written := range resources {
			resource, allParts := strings.CutSuffix(written, "/*")
			// RBAC would honour "*/log", which k8s-keystone-auth does not.
			if !allParts && !strings.HasPrefix(written, "*/") {
				whole = append(whole, resource)
			}
			if resource != "*" && (allParts || rule.Coarse) {
				for _, part := range subresources(resource) {
					whole = append(whole, resource+"/"+part)
				}
			}
		}
		if rule.Namespaces.Has(namespace) && len(whole) > 0 && len(spelt(rule.Verbs)) > 0 {
			rules = append(rules, rbacv1.PolicyRule{
				Verbs: spelt(rule.Verbs), APIGroups: spelt(rule.APIGroups), Resources: whole,
			})
		}
	}
	return rules
}

func builtInResources() []string {
	names := map[string]bool{}
	rules := tenancy.New(tenancy.Options{})
	for kind := range scheme.Scheme.AllKnownTypes() {
		plural, _ := meta.UnsafeGuessKindToResource(kind)
		hasList := scheme.Scheme.Recognizes(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if hasList && !rules.IsClusterScoped(plural.GroupResource()) {
			names[plural.Resource] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}
