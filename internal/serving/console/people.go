package console

import (
	"net/url"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// These pages serve a project if the address names one, and otherwise the organization, whose bindings are its home's.

const ownerRole = "owner"

// person is an owner, or one subject of a RoleBinding.
type person struct {
	v1alpha1.Subject
	Role, Binding string
	// Note says if the binding is unusual. RemoveURL is empty if the user may not remove the person.
	Note, RemoveURL string
}

type peopleData struct {
	Owners, Members []person
	HasMore         bool
	AddURL          string
}

func (v *visit) peopleURL() string {
	if project := v.Org.Project; project != nil {
		return v.In("projects", project.Name)
	}
	return v.In("people")
}

func (v *visit) peopleNamespace() string {
	if project := v.Org.Project; project != nil {
		return project.Name
	}
	return v.homeNamespace()
}

func (v *visit) bindingsAPI() string {
	return inNamespace(rbacAPI, v.peopleNamespace(), "rolebindings")
}

func (v *visit) removeURL(mayRemove bool, who v1alpha1.Subject, binding string) string {
	if !mayRemove {
		return ""
	}
	return withQuery(v.peopleURL()+"/remove", url.Values{
		"kind": {string(who.Kind)}, "name": {who.Name}, "namespace": {who.Namespace}, "tenant": {who.Tenant},
		"binding": {binding},
	})
}

func subjectOf(bound rbacv1.Subject) v1alpha1.Subject {
	return v1alpha1.Subject{Kind: v1alpha1.SubjectKind(bound.Kind), Name: bound.Name, Namespace: bound.Namespace}
}

func (v *visit) people() error {
	title, may := "People", v.Org.May
	var owners []v1alpha1.Subject
	if project := v.Org.Project; project != nil {
		title, owners = project.OwnName, project.Owners
	} else if tenant, err := v.tenant(); err != nil {
		return err
	} else {
		owners = tenant.Spec.Owners
	}
	var data peopleData
	if may.EditOwners || may.Bind {
		data.AddURL = v.peopleURL() + "/add"
	}
	for _, owner := range owners {
		data.Owners = append(data.Owners, person{Subject: owner, RemoveURL: v.removeURL(may.EditOwners, owner, "")})
	}
	if may.ListBindings {
		bindings, err := list[rbacv1.RoleBinding](v, v.bindingsAPI())
		if err != nil {
			return err
		}
		for _, binding := range bindings.Items {
			data.Members = append(data.Members, v.membersOf(&binding)...)
		}
		data.HasMore = bindings.Continue != "" || len(data.Members) > maxListed
		data.Members = data.Members[:min(len(data.Members), maxListed)]
		slices.SortStableFunc(data.Members, func(a, b person) int { return strings.Compare(a.Name, b.Name) })
	}
	return render(v, "people", title, data)
}

func (v *visit) membersOf(binding *rbacv1.RoleBinding) (members []person) {
	_, isManaged := binding.Labels[v1alpha1.ManagedLabel]
	for _, bound := range binding.Subjects {
		if strings.HasPrefix(bound.Name, v1alpha1.AllowedGroupPrefix) {
			continue // the gateway's own group
		}
		member := person{Subject: subjectOf(bound), Role: binding.RoleRef.Name, Binding: binding.Name}
		if isManaged {
			member.Note = "Kept by tenantgate"
		} else if v.Org.Project == nil && binding.Annotations[v1alpha1.ScopeAnnotation] == "namespace" {
			member.Note = "In the home only"
		}
		member.RemoveURL = v.removeURL(v.Org.May.Unbind && !isManaged, member.Subject, binding.Name)
		members = append(members, member)
	}
	return members
}
