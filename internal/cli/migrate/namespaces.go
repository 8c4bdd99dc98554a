package migrate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/dropin"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/providers"
)

func (p *planner) exists(namespace string) bool {
	return !p.hasCluster ||
		slices.ContainsFunc(p.namespaces.Items, func(n corev1.Namespace) bool { return n.Name == namespace })
}

// placeProjects gives each namespace that k8s-keystone-auth's sync created to its project's domain. If the namespace
// format has %d, a project has one namespace for each domain that its users come from.
func (p *planner) placeProjects() {
	for _, l := range p.logins {
		name := p.sync.Namespace(l.Project, l.Domain.ID)
		synced := p.sync.Syncs(dropin.Projects, l.Project) || p.sync.Syncs(dropin.RoleAssignments, l.Project)
		if !synced || !p.exists(name) || len(validation.IsDNS1123Label(name)) > 0 ||
			!p.mayAssign(name, l.ProjectDomain) {
			continue
		}
		p.spaces[name] = space{l.ProjectDomain, l.Project.ID}
		if l.Domain.ID != l.ProjectDomain && strings.Contains(p.sync.Format, "%d") {
			p.note("Project %q has a namespace for each domain of its users. Its roles now apply in all of them.",
				l.Project.Name)
		}
	}
	if slices.Contains(p.sync.DataTypes, dropin.Projects) {
		p.note("A project no longer gets a namespace at its first login: " +
			"create it, or turn on spec.keystone.provision, which names namespaces <tenant>-<project>.")
	}
}

// placeNamed handles the namespaces that the policy or a RoleBinding names. It gives each to the domain whose users
// have access to it, if there is exactly one such domain.
func (p *planner) placeNamed(assign map[string]string) error {
	reached := map[string][]string{}
	reach := func(namespace string, by []login) {
		for _, l := range by {
			if namespace != "" && !slices.Contains(reached[namespace], l.ProjectDomain) {
				reached[namespace] = append(reached[namespace], l.ProjectDomain)
			}
		}
	}
	for _, grant := range p.policy.Grants {
		holders := p.holders(grant.IsFor)
		for _, rule := range grant.Rules {
			for i := 0; !rule.Namespaces.Except && i < len(rule.Namespaces.List); i++ {
				reach(rule.Namespaces.List[i], holders)
			}
		}
	}
	for _, binding := range p.bindings.Items {
		reach(binding.Namespace, p.holders(boundBy(binding.Subjects)))
	}
	for namespace, name := range assign {
		i := slices.IndexFunc(p.Domains, func(domain providers.Entry) bool {
			return domain.Name == name || domain.ID == name
		})
		if i < 0 {
			return fmt.Errorf("--assign %s=%s: Keystone has no such domain", namespace, name)
		}
		reached[namespace] = []string{p.Domains[i].ID}
	}
	for _, namespace := range slices.Sorted(maps.Keys(reached)) {
		switch _, placed := p.spaces[namespace]; {
		case placed:
		case !p.exists(namespace) || len(validation.IsDNS1123Label(namespace)) > 0:
			p.note("Namespace %q does not exist, so what is granted in it is left out.", namespace)
		case !p.mayAssign(namespace, reached[namespace][0]):
		case assign[namespace] == "" && p.actsOutside(namespace):
			p.note("Namespace %q has service accounts that are bound outside it, so it stays a system namespace and "+
				"Keystone's users lose access to it. To give it to a tenant anyway, use --assign %[1]s=DOMAIN. Those "+
				"bindings then stop working.", namespace)
		case len(reached[namespace]) > 1:
			p.note("Namespace %q is reached from %d domains, so it is left out: "+
				"choose its domain with --assign %[1]s=DOMAIN.", namespace, len(reached[namespace]))
		default:
			p.spaces[namespace] = space{domain: reached[namespace][0]}
		}
	}
	return nil
}

// mayAssign reports whether a namespace can go to a domain's tenant. It refuses the namespaces that are reserved for
// the system, and those of another tenant.
func (p *planner) mayAssign(name, domain string) bool {
	if tenancy.New(tenancy.Options{}).CheckLabel(name, "any") != nil {
		p.note("Namespace %q cannot belong to a tenant, so Keystone's users lose access to it. "+
			"An AccessPolicy in %s can share it.", name, v1alpha1.SystemHome)
		return false
	}
	identity := v1alpha1.Identity{Provider: providerName, Value: domain}
	for _, namespace := range p.namespaces.Items {
		label := namespace.Labels[v1alpha1.TenantKey]
		isDomainsTenant := func(tenant v1alpha1.Tenant) bool {
			return tenant.Name == label && slices.Contains(tenant.Spec.Identities, identity)
		}
		if namespace.Name == name && label != "" && !slices.ContainsFunc(p.tenants.Items, isDomainsTenant) {
			p.note("Namespace %q already belongs to tenant %q, and is left as it is.", name, label)
			return false
		}
	}
	return true
}

// actsOutside reports whether a service account of the namespace is bound outside it. Such a namespace holds
// infrastructure, which would stop working inside a tenant.
func (p *planner) actsOutside(namespace string) bool {
	names := func(subjects []rbacv1.Subject) bool {
		return slices.ContainsFunc(subjects, func(s rbacv1.Subject) bool {
			return s.Kind == rbacv1.ServiceAccountKind && s.Namespace == namespace
		})
	}
	inCluster := func(b rbacv1.ClusterRoleBinding) bool { return names(b.Subjects) }
	elsewhere := func(b rbacv1.RoleBinding) bool { return b.Namespace != namespace && names(b.Subjects) }
	return slices.ContainsFunc(p.clusterBindings.Items, inCluster) || slices.ContainsFunc(p.bindings.Items, elsewhere)
}
