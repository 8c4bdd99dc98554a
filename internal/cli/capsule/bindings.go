package capsule

import (
	"fmt"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kinds"
)

func (c *conversion) roleBindings() {
	c.addBindings(specPath.Child("additionalRoleBindings"), c.Spec.AdditionalRoleBindings)
}

func (c *conversion) addBindings(list *field.Path, bindings []binding) {
	for i, written := range bindings {
		path := list.Index(i)
		var subjects []v1alpha1.Subject
		for j, from := range written.Subjects {
			if subject, ok := c.subject(path.Child("subjects").Index(j), from); ok {
				subjects = appendNew(subjects, subject)
			}
		}
		c.bind(path, written.ClusterRoleName, written.keys, subjects)
	}
}

// bind grants a ClusterRole in all of the tenant's namespaces.
func (c *conversion) bind(path *field.Path, role string, extra keys, subjects []v1alpha1.Subject) {
	if role == "" {
		c.fail(path, "the name of the ClusterRole is missing")
		return
	}
	var inHome, inEach []rbacv1.Subject
	for _, subject := range subjects {
		bound := rbacv1.Subject{Kind: string(subject.Kind), Name: subject.Name, Namespace: subject.Namespace}
		if subject.Kind != v1alpha1.ServiceAccountKind {
			bound.APIGroup = rbacv1.GroupName
		}
		switch subject.Tenant {
		case "":
			inHome = append(inHome, bound)
		case v1alpha1.SystemTenant:
			// The cluster's own RBAC judges system callers, and it reads only the bindings in the namespace itself.
			// A service account without a namespace needs a binding there too.
			inEach = append(inEach, bound)
		default:
			c.report(Stricter, path, "%s %q of tenant %q is left out; share with it by an AccessPolicy",
				subject.Kind, subject.Name, subject.Tenant)
		}
	}
	newBinding := func(name string, subjects []rbacv1.Subject) *rbacv1.RoleBinding {
		return &rbacv1.RoleBinding{
			TypeMeta: kinds.RBACType("RoleBinding"),
			ObjectMeta: metav1.ObjectMeta{
				Name: name, Labels: c.bindingKeys(path.Child("labels"), extra.Labels),
				Annotations: c.bindingKeys(path.Child("annotations"), extra.Annotations),
			},
			RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role},
			Subjects: subjects,
		}
	}
	// A binding's role cannot be changed. With the role in the name, a second import never tries to.
	if len(inHome) > 0 {
		binding := newBinding(fmt.Sprintf("imported-%s-%d", role, len(c.bindings)), inHome)
		binding.Namespace, c.bindings = v1alpha1.Home(c.Name), append(c.bindings, binding)
	}
	if len(inEach) > 0 {
		c.keep(path, newBinding(fmt.Sprintf("imported-system-%s-%d", role, len(c.settings.Objects)), inEach))
	}
}

func (c *conversion) bindingKeys(path *field.Path, written map[string]string) map[string]string {
	kept := map[string]string{}
	for _, key := range sortedKeys(written) {
		if value, ok := c.fixedText(written[key]); ok && !inDomain(key, v1alpha1.Group) {
			kept[key] = value
		} else {
			c.report(Dropped, path.Key(key), "the key is tenantgate's, or the value is a template")
		}
	}
	return kept
}
