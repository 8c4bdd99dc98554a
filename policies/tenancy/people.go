package tenancy

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"slices"

	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// Owners returns the entries of the namespace's annotation. A broken list names nobody.
func (n *Namespace) Owners() []v1alpha1.Subject {
	owners, _ := v1alpha1.ParseOwners(n.Annotations[v1alpha1.OwnersAnnotation])
	return owners
}

// SubjectNamed returns a user or a group as an owner list names it.
func SubjectNamed(name string, isGroup bool) v1alpha1.Subject {
	if isGroup {
		return v1alpha1.Subject{Kind: v1alpha1.GroupKind, Name: name}
	}
	if namespace, account, err := serviceaccount.SplitUsername(name); err == nil {
		return v1alpha1.Subject{Kind: v1alpha1.ServiceAccountKind, Namespace: namespace, Name: account}
	}
	return v1alpha1.Subject{Kind: v1alpha1.UserKind, Name: name}
}

// Members returns the distinct subjects of the RoleBindings in a place, in order.
func (s *Snapshot) Members(place Place) []v1alpha1.Subject {
	return s.FirstMembers(place, math.MaxInt32)
}

// FirstMembers returns the first of Members, at a cost that does not depend on how many there are.
func (s *Snapshot) FirstMembers(place Place, limit int) (members []v1alpha1.Subject) {
	first := s.rbac.FirstMembers(s.namespacesIn(place), limit)
	members = slices.Grow(members, len(first))
	for _, who := range first {
		members = append(members, SubjectNamed(who.Name, who.IsGroup))
	}
	return members
}

func (s *Snapshot) namespacesIn(place Place) []string {
	if place.Namespace != nil {
		return []string{place.Namespace.Name}
	}
	return slices.Collect(s.labelled.Get(place.Tenant.Name).Values())
}

const maxShownName = 256

// People returns the owners and members of a namespace, or of a whole tenant.
func (s *Snapshot) People(place Place) v1alpha1.People {
	people := v1alpha1.People{
		Owners:  place.Tenant.Spec.Owners,
		Members: s.FirstMembers(place, v1alpha1.MaxMembers), MemberCount: s.rbac.CountMembers(s.namespacesIn(place)),
	}
	if place.Namespace != nil {
		people.Owners = place.Namespace.Owners()
	}
	for i, member := range people.Members {
		if len(member.Name) > maxShownName { // a binding's names have no limit
			people.Members[i].Name = fmt.Sprintf("%.*s", maxShownName, member.Name)
		}
	}
	return people
}

// PartOf returns the tenants and the namespaces in which a caller is an owner, has a RoleBinding, or has a Keystone
// role. A system caller gets all of them. Homes are left out.
func (r *Resolver) PartOf(ctx context.Context, caller *Caller) (tenants []*Tenant, projects []*Namespace, err error) {
	isIn := func(place Place) bool {
		_, found, lookupErr := r.firstGrant(ctx, caller, place, func(grant Grant) bool {
			return grant.Origin.Kind != AccessPolicyKind && grant.Origin.Kind != ABACFileKind
		})
		err = cmp.Or(err, lookupErr)
		return found || caller.IsSystem()
	}
	for _, tenant := range r.tenantsNear(caller) {
		part := isIn(Place{Tenant: tenant})
		for namespace := range r.NamespacesOf(tenant.Name) {
			if !isIn(Place{Tenant: tenant, Name: namespace.Name, Namespace: namespace}) {
				continue
			}
			part = true
			if !namespace.IsHome() {
				projects = append(projects, namespace)
			}
		}
		if part {
			tenants = append(tenants, tenant)
		}
	}
	return tenants, projects, err
}

// tenantsNear returns the tenants whose objects could name the caller.
func (s *Snapshot) tenantsNear(caller *Caller) map[string]*Tenant {
	near := map[string]*Tenant{}
	add := func(tenants iter.Seq[*Tenant]) {
		for tenant := range tenants {
			if tenant != nil && !tenant.IsSystem() {
				near[tenant.Name] = tenant
			}
		}
	}
	if caller.IsSystem() {
		add(s.Tenants())
	} else if caller.Tenant != nil {
		add(s.Memberships(caller))
		add(s.TeamsOf(caller.Tenant.Name))
		for namespace := range s.namespacesByForeignOwner.Get(caller.Tenant.Name).Values() {
			add(slices.Values([]*Tenant{s.PlaceOf(namespace).Tenant}))
		}
	}
	return near
}
