package console

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kinds"
)

// editingOwners reads the current list, so that no other person's addition is lost.
func (v *visit) editingOwners(edit func([]v1alpha1.Subject) ([]v1alpha1.Subject, error)) ([]change, error) {
	if v.Org.Project == nil {
		before, err := v.tenant()
		if err != nil {
			return nil, err
		}
		after := before.DeepCopy()
		after.Spec.Owners, err = edit(after.Spec.Owners)
		return []change{editing(tenantsAPI, before, after)}, err
	}
	before, err := get[corev1.Namespace](v, namespacesAPI, v.Org.Project.Name)
	if err != nil {
		return nil, err
	}
	owners, err := v1alpha1.ParseOwners(cmp.Or(before.Annotations[v1alpha1.OwnersAnnotation], "[]"))
	if err != nil {
		return nil, apierrors.NewBadRequest("the project's annotation " + v1alpha1.OwnersAnnotation + " " + err.Error())
	}
	owners, err = edit(owners)
	encoded, _ := json.Marshal(owners) // a Subject has only strings
	after := before.DeepCopy()
	metav1.SetMetaDataAnnotation(&after.ObjectMeta, v1alpha1.OwnersAnnotation, string(encoded))
	return []change{editing(namespacesAPI, before, after)}, err
}

var usualRoles = []option{
	{"view", "view: read everything but Secrets"},
	{"edit", "edit: run workloads, and read Secrets"},
	{"admin", "admin: edit, and give roles to others"},
}

// roleOptions has values of the form "<kind>/<name>", and ownerRole.
func (v *visit) roleOptions() (options []option) {
	if v.Org.May.Bind {
		for _, role := range usualRoles {
			options = append(options, option{"ClusterRole/" + role.Value, role.Text})
		}
		// Somebody who may bind and may not list Roles still gets the usual ones.
		if roles, err := list[reply](v, inNamespace(rbacAPI, v.peopleNamespace(), "roles")); err == nil {
			for _, role := range roles.Items {
				options = append(options, option{"Role/" + role.Name, role.Name + ": a Role of your own"})
			}
		}
	}
	if v.Org.May.EditOwners {
		options = append(options, option{ownerRole, "owner: everything, including who the owners are"})
	}
	return options
}

func (v *visit) addPerson() error {
	role := &field{Name: "role", Label: "Role", Type: "select", Options: v.roleOptions(), blames: []string{""}}
	if len(role.Options) == 0 {
		return errNotOffered
	}
	kind := &field{Name: "kind", Label: "Kind", Type: "select", Options: []option{
		{rbacv1.UserKind, "A person"}, {rbacv1.GroupKind, "A group"}, {rbacv1.ServiceAccountKind, "A service account"},
	}}
	name := &field{
		Name: "name", Label: "Name", IsRequired: true, blames: []string{".name", ".namespace", "already exists"},
		Hint: "Exactly as on their Account page. For a service account, write `namespace/name`.",
	}
	tenant := &field{
		Name: "tenant", Label: "Their tenant", blames: []string{".tenant"},
		Hint: "Only for an owner who signs in to another tenant.",
	}
	f := &form{
		Title: "Add to " + v.Org.Title, Submit: "Add", Cancel: v.peopleURL(), notice: "saved",
		Intro: "The role applies in all projects of the organization.", Fields: []*field{kind, name, role},
		Facts: []string{"Your own name here is " + v.Self.User + "."},
	}
	if project := v.Org.Project; project != nil {
		f.Title, f.Intro = "Add to "+project.OwnName, "The role applies only in this project."
	}
	if v.Org.May.EditOwners {
		f.Fields = append(f.Fields, tenant)
	}
	f.plan = func() ([]change, error) {
		who := v1alpha1.Subject{Kind: v1alpha1.SubjectKind(kind.Value), Name: name.Value, Tenant: tenant.Value}
		if who.Kind == v1alpha1.ServiceAccountKind {
			if who.Namespace, who.Name, _ = strings.Cut(name.Value, "/"); who.Namespace == "" || who.Name == "" {
				return nil, name.refuse("write a service account as namespace/name")
			}
		}
		if role.Value != ownerRole && who.Tenant != "" {
			return nil, tenant.refuse("a role gives nothing to people of another tenant: share with them instead")
		} else if role.Value != ownerRole {
			return []change{creating(v.bindingsAPI(), v.bindingFor(who, role.Value))}, nil
		}
		return v.editingOwners(func(owners []v1alpha1.Subject) ([]v1alpha1.Subject, error) {
			if slices.Contains(owners, who) {
				return nil, name.refuse("that is an owner already")
			}
			return append(owners, who), nil
		})
	}
	return v.serveForm(f)
}

// bindingFor derives the name from the content, so that adding somebody twice is refused.
func (v *visit) bindingFor(who v1alpha1.Subject, role string) *rbacv1.RoleBinding {
	kind, name, _ := strings.Cut(role, "/")
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q", who, role))
	return &rbacv1.RoleBinding{
		TypeMeta:   kinds.RBACType("RoleBinding"),
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("%.40s-%.5x", name, digest[:]), Namespace: v.peopleNamespace()},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: name},
		Subjects:   []rbacv1.Subject{{Kind: string(who.Kind), Name: who.Name, Namespace: who.Namespace}},
	}
}

var errAlreadyRemoved = apierrors.NewBadRequest("somebody else has removed them already")

func (v *visit) removePerson() error {
	who := v1alpha1.Subject{
		Kind: v1alpha1.SubjectKind(v.query("kind")), Name: v.query("name"), Namespace: v.query("namespace"),
		Tenant: v.query("tenant"),
	}
	f := &form{
		Title: "Remove an owner", Submit: "Remove", IsDanger: true, Cancel: v.peopleURL(), notice: "removed",
		Intro: "They keep any other role that they have, and what they have created stays.",
		Facts: []string{string(who.Kind) + " " + subjectName(who)},
		plan: func() ([]change, error) {
			return v.editingOwners(func(owners []v1alpha1.Subject) ([]v1alpha1.Subject, error) {
				if !slices.Contains(owners, who) {
					return nil, errAlreadyRemoved
				}
				return slices.DeleteFunc(owners, func(owner v1alpha1.Subject) bool { return owner == who }), nil
			})
		},
	}
	mayRemove := v.Org.May.EditOwners
	if binding := v.query("binding"); binding != "" {
		f.Title, f.Facts, mayRemove = "Remove a role", append(f.Facts, "RoleBinding "+binding), v.Org.May.Unbind
		f.plan = func() ([]change, error) { return v.unbinding(who, binding) }
	}
	if !mayRemove {
		return errNotOffered
	}
	return v.serveForm(f)
}

// unbinding deletes the RoleBinding if it has no other subject.
func (v *visit) unbinding(who v1alpha1.Subject, name string) ([]change, error) {
	before, err := get[rbacv1.RoleBinding](v, v.bindingsAPI(), name)
	if err != nil {
		return nil, err
	}
	after := before.DeepCopy()
	after.Subjects = slices.DeleteFunc(
		after.Subjects,
		func(bound rbacv1.Subject) bool { return subjectOf(bound) == who },
	)
	switch len(after.Subjects) {
	case len(before.Subjects):
		return nil, errAlreadyRemoved
	case 0:
		unchanged := &metav1.Preconditions{ResourceVersion: &before.ResourceVersion}
		return []change{deleting(v.bindingsAPI(), "RoleBinding", name, unchanged)}, nil
	}
	return []change{editing(v.bindingsAPI(), before, after)}, nil
}
