package tenancy

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/abac"
	"github.com/tenantgate/tenantgate/policies/rbac"
)

// Candidate is a user, a group or a Keystone role that some policy names.
type Candidate struct {
	// Kind is User, Group, ServiceAccount or KeystoneRole.
	Kind, Name string
	// User has that name, group or role, and nothing else. Ask about it to learn what the candidate may do.
	User user.Info
}

// Candidates returns everybody who could hold a grant in the places, or be allowed there by the cluster's RBAC.
// The list can have duplicates, and candidates who turn out to have no access.
func (s *Snapshot) Candidates(places ...Place) (all []Candidate) {
	bound := s.rbac.Subjects()
	for _, place := range places {
		all = append(all, s.candidatesIn(place, bound)...)
	}
	return all
}

func (s *Snapshot) candidatesIn(place Place, bound map[string][]rbac.Subject) (all []Candidate) {
	add := func(named subjects) {
		for _, key := range named {
			all = append(all, key.candidate())
		}
	}
	spaces, named := []string{v1alpha1.SystemTenant}, slices.Concat(bound[""], bound[place.Name])
	if tenant := place.Tenant; tenant != nil && !tenant.IsSystem() {
		spaces, named = append(spaces, tenant.Name), append(named, bound[v1alpha1.Home(tenant.Name)]...)
		add(tenant.owners)
		if from := tenant.MembersFrom(); from != "" {
			spaces = append(spaces, from)
		}
		add(subjects{{tenant.Name, v1alpha1.TenantGroupPrefix + tenant.Name, true}})
	}
	if place.Namespace != nil {
		add(place.Namespace.owners)
		if from := place.Tenant.MembersFrom(); from != "" {
			add(newSubjects(from, place.Namespace.Owners()))
		}
	}
	for _, who := range named {
		for _, space := range spaces {
			if space == v1alpha1.SystemTenant || !s.ReservedName(who.Name) || isOpenToTenants(who.Name) {
				add(subjects{{space, who.Name, who.IsGroup}})
			}
		}
	}
	for _, author := range s.authors(place) {
		for policy := range s.access.byAuthor.Get(author).Values() {
			all = append(all, s.policyCandidates(policy)...)
		}
	}
	for _, space := range spaces {
		all = append(all, s.keystoneCandidates(space, place)...)
	}
	return all
}

// isOpenToTenants reports whether a tenant's member can have a reserved name.
func isOpenToTenants(name string) bool {
	return name == user.AllAuthenticated || name == serviceaccount.AllServiceAccountsGroup
}

func (key subject) candidate() Candidate {
	who := &user.DefaultInfo{Name: key.name, Extra: map[string][]string{v1alpha1.TenantKey: {key.tenant}}}
	if key.group {
		who.Name, who.Groups = "", []string{key.name}
		if namespace, ofAccounts := strings.CutPrefix(key.name, serviceaccount.ServiceAccountGroupPrefix); ofAccounts {
			who.Name = serviceaccount.MakeUsername(namespace, "any.one") // the name decides the tenant
		}
		return Candidate{string(v1alpha1.GroupKind), key.name, who}
	}
	if namespace, name, err := serviceaccount.SplitUsername(key.name); err == nil {
		return Candidate{string(v1alpha1.ServiceAccountKind), namespace + "/" + name, who}
	}
	return Candidate{string(v1alpha1.UserKind), key.name, who}
}

func (s *Snapshot) policyCandidates(policy *accessPolicy) (all []Candidate) {
	for key, lines := range policy.lines {
		if key.tenant != everyTenant {
			all = append(append(all, key.candidates(lines)...), s.teamCandidates(key, lines)...)
			continue
		}
		for tenant := range s.Tenants() {
			all = append(all, subject{tenant.Name, key.name, key.group}.candidates(lines)...)
		}
	}
	return all
}

// teamCandidates returns the people whom a line for a team may name.
func (s *Snapshot) teamCandidates(key subject, lines []abac.Line) (all []Candidate) {
	team := s.Tenant(key.tenant)
	if team == nil || team.Spec.MembersFrom == "" {
		return nil
	}
	people := slices.Concat(team.Spec.Owners, s.Members(Place{Tenant: team}))
	for _, member := range newSubjects(team.Spec.MembersFrom, people) {
		candidate := member.candidate()
		who := candidate.User
		candidate.User = &user.DefaultInfo{
			Name: who.GetName(), Groups: append(who.GetGroups(), user.AllAuthenticated), Extra: who.GetExtra(),
		}
		all = append(all, candidate)
	}
	return append(all, subject{team.Spec.MembersFrom, key.name, key.group}.candidates(lines)...)
}

func (key subject) candidates(lines []abac.Line) (all []Candidate) {
	for _, line := range lines {
		candidate := key.candidate()
		if !key.group && line.Group != "" {
			candidate.Name += " in group " + line.Group
			candidate.User = &user.DefaultInfo{
				Name: key.name, Groups: []string{line.Group}, Extra: candidate.User.GetExtra(),
			}
		}
		all = append(all, candidate)
	}
	return all
}

func (s *Snapshot) keystoneCandidates(tenant string, place Place) (all []Candidate) {
	for provider := range s.Providers() {
		if provider.Spec.Keystone == nil {
			continue
		}
		// Under spec.tenant, any domain's roles count.
		caller := &Caller{
			User: &user.DefaultInfo{}, Tenant: s.Tenant(tenant),
			keystone: keystoneRoles{provider: provider, scope: v1alpha1.DomainScope, id: "*"},
		}
		for _, scope := range s.keystoneScopes(caller, place) {
			for _, row := range roleTable(provider) {
				on := strings.TrimSuffix(string(scope.kind)+":"+scope.id, ":")
				all = append(all, Candidate{
					"KeystoneRole", fmt.Sprintf("%s: %s on %s", provider.Name, row.Role, on),
					&user.DefaultInfo{Extra: map[string][]string{
						v1alpha1.TenantKey: {tenant}, v1alpha1.ProviderExtra: {provider.Name},
						v1alpha1.KeystoneScopeExtra: {on}, v1alpha1.KeystoneRolesExtra: {row.Role},
					}},
				})
			}
		}
	}
	return all
}
