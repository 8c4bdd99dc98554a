package tenancy

import (
	"cmp"
	"iter"
	"slices"

	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// subject is a user or a group of one tenant. Two tenants' users of the same name are different subjects.
type subject struct {
	tenant, name string
	group        bool
}

// subjects is an owner list, which is bounded and mostly has one entry.
type subjects []subject

// newSubjects reads an owner list that belongs to the given tenant.
func newSubjects(tenant string, list []v1alpha1.Subject) subjects {
	owners := make(subjects, len(list))
	for i, entry := range list {
		owners[i] = subject{
			tenant: cmp.Or(entry.Tenant, tenant), name: entry.Name, group: entry.Kind == v1alpha1.GroupKind,
		}
		if entry.Kind == v1alpha1.ServiceAccountKind {
			owners[i].name = serviceaccount.MakeUsername(entry.Namespace, entry.Name)
		}
	}
	return owners
}

func (list subjects) include(caller *Caller) bool { return list.includeIn(nil, caller) }

// includeIn is like include for a namespace's list. In a team, the entries without a tenant also name the people
// of the tenant that they sign in to.
func (list subjects) includeIn(tenant *Tenant, caller *Caller) bool {
	return caller.Tenant != nil && slices.ContainsFunc(list, func(s subject) bool {
		named := s.group && slices.Contains(caller.User.GetGroups(), s.name) ||
			!s.group && s.name == caller.User.GetName()
		return named && !caller.IsDelegated() &&
			(s.tenant == caller.Tenant.Name || tenant.MembersFrom() == caller.Tenant.Name && s.tenant == tenant.Name)
	})
}

// subjects yields the caller's user name and its groups.
func (c *Caller) subjects() iter.Seq[subject] {
	return func(yield func(subject) bool) {
		if c.Tenant == nil || c.IsDelegated() || !yield(subject{tenant: c.Tenant.Name, name: c.User.GetName()}) {
			return
		}
		for _, group := range c.User.GetGroups() {
			if !yield(subject{tenant: c.Tenant.Name, name: group, group: true}) {
				return
			}
		}
	}
}

// IsMember reports whether the caller belongs to the tenant, or owns it from another tenant.
// Whoever owns a namespace of a team, or is bound in one, is a member of that team too.
func (s *Snapshot) IsMember(c *Caller, tenant *Tenant) bool {
	return tenant != nil && (c.belongsTo(tenant) || tenant.owners.include(c) || s.worksInTeam(c, tenant))
}

func (c *Caller) belongsTo(tenant *Tenant) bool {
	return c.Tenant != nil && tenant != nil && c.Tenant.Name == tenant.Name
}

// Memberships yields the caller's tenant and then the others that it is a member of. It may repeat one.
func (s *Snapshot) Memberships(caller *Caller) iter.Seq[*Tenant] {
	return func(yield func(*Tenant) bool) {
		if caller.Tenant == nil || !yield(caller.Tenant) {
			return
		}
		for subject := range caller.subjects() {
			for tenant := range s.owned.Get(subject).Values() {
				if !yield(tenant) {
					return
				}
			}
		}
		for tenant := range s.TeamsOf(caller.Tenant.Name) {
			if s.IsMember(caller, tenant) && !yield(tenant) {
				return
			}
		}
	}
}
