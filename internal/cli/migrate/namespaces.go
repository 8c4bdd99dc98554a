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

// placeProjects finds the namespaces that sync has made. With %d, a project has one for each domain of its users.
func (p *planner) placeProjects() {
	for _, l := range p.logins {
		name := p.sync.Namespace(l.Project, l.Domain.ID)
		synced := p.sync.Syncs(dropin.Projects, l.Project) || p.sync.Syncs(dropin.RoleAssignments, l.Project)
		if !synced || !p.exists(name) || len(validation.IsDNS1123Label(name)) > 0 ||
			!p.mayBecome(name, l.ProjectDomain) {
			continue
		}
		p.spaces[name] = space{l.ProjectDomain, l.Project.ID}
		if l.Domain.ID != l.ProjectDomain && strings.Contains(p.sync.Format, "%d") {
			p.note("Project %q has a namespace for each domain of its users. Its roles now hold in all of them.",
				l.Project.Name)
		}
	}
	if slices.Contains(p.sync.DataTypes, dropin.Projects) {
		p.note("A project no longer gets a namespace at its first login: " +
			"create it, or turn on spec.keystone.provision, which names namespaces <tenant>-<project>.")
	}
}

// placeNamed gives a namespace that the policy or a binding names to the one domain whose users reach it.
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
		case !p.mayBecome(namespace, reached[namespace][0]):
		case assign[namespace] == "" && p.actsOutside(namespace):
			p.note("Namespace %q has service accounts that are bound outside it, "+
				"so it stays the system's and Keystone's users lose it. --assign %[1]s=DOMAIN ends those bindings "+
				"instead.", namespace)
		case len(reached[namespace]) > 1:
			p.note("Namespace %q is reached from %d domains, so it is left out: "+
				"choose its own with --assign %[1]s=DOMAIN.", namespace, len(reached[namespace]))
		default:
			p.spaces[namespace] = space{domain: reached[namespace][0]}
		}
	}
	return nil
}

// mayBecome never takes a namespace from the system's own, or from another tenant.
func (p *planner) mayBecome(name, domain string) bool {
	if tenancy.New(tenancy.Options{}).CheckLabel(name, "any") != nil {
		p.note("Namespace %q cannot be a tenant's, so Keystone's users lose it. An AccessPolicy in %s can share it.",
			name, v1alpha1.SystemHome)
		return false
	}
	for _, namespace := range p.namespaces.Items {
		label := namespace.Labels[v1alpha1.TenantKey]
		if namespace.Name == name && label != "" &&
			!slices.ContainsFunc(p.tenants.Items, func(tenant v1alpha1.Tenant) bool {
				return tenant.Name == label &&
					slices.Contains(tenant.Spec.Identities, v1alpha1.Identity{Provider: providerName, Value: domain})
			}) {
			p.note("Namespace %q is tenant %q's already, and is left as it is.", name, label)
			return false
		}
	}
	return true
}

// actsOutside finds infrastructure, which a tenant's boundary would cut off.
func (p *planner) actsOutside(namespace string) bool {
	names := func(subjects []rbacv1.Subject) bool {
		return slices.ContainsFunc(subjects, func(s rbacv1.Subject) bool {
			return s.Kind == rbacv1.ServiceAccountKind && s.Namespace == namespace
		})
	}
	return slices.ContainsFunc(p.clusterBindings.Items, func(b rbacv1.ClusterRoleBinding) bool {
		return names(b.Subjects)
	}) ||
		slices.ContainsFunc(p.bindings.Items, func(b rbacv1.RoleBinding) bool {
			return b.Namespace != namespace && names(b.Subjects)
		})
}
