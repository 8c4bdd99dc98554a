package capsule

import (
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

func isAccountName(name string) bool {
	_, _, err := serviceaccount.SplitUsername(name)
	return err == nil
}

// subject returns the name that a subject has here. Its tenant is set unless it is the tenant's own, or one of its
// people.
func (c *conversion) subject(path *field.Path, from rbacv1.Subject) (_ v1alpha1.Subject, ok bool) {
	to := v1alpha1.Subject{Kind: v1alpha1.SubjectKind(from.Kind), Name: from.Name}
	if strings.Contains(from.Name+from.Namespace, "{{") {
		c.report(Stricter, path, "left out, because a subject cannot be a template")
		return to, false
	}
	accountsOf, isAccountGroup := strings.CutPrefix(from.Name, serviceaccount.ServiceAccountGroupPrefix)
	switch isUser, isGroup := to.Kind == v1alpha1.UserKind, to.Kind == v1alpha1.GroupKind; {
	case strings.TrimSpace(from.Name) == "":
		c.fail(path.Child("name"), "a subject needs one")
		return to, false
	case to.Kind == v1alpha1.ServiceAccountKind:
		to.Namespace, to.Tenant = from.Namespace, c.input.spaceOf(from.Namespace)
	case !isUser && !isGroup:
		c.fail(path.Child("kind"), "must be User, Group or ServiceAccount")
		return to, false
	case isUser && isAccountName(from.Name):
		to.Kind = v1alpha1.ServiceAccountKind
		to.Namespace, to.Name, _ = serviceaccount.SplitUsername(from.Name) // isAccountName has checked it
		to.Tenant = c.input.spaceOf(to.Namespace)
	case isGroup && isAccountGroup:
		to.Tenant = c.input.spaceOf(accountsOf)
	case isGroup && from.Name == user.AllAuthenticated:
		to.Name = v1alpha1.TenantGroupPrefix + c.options.MembersFrom
		c.report(Stricter, path, "%s becomes %s, which has no service accounts", from.Name, to.Name)
	case isGroup && from.Name == serviceaccount.AllServiceAccountsGroup:
		c.report(Stricter, path, "%s means only the tenant's own service accounts here", from.Name)
	case strings.HasPrefix(from.Name, "system:"):
		to.Tenant = v1alpha1.SystemTenant
	default:
		to.Name = c.options.NamePrefix + strings.TrimPrefix(from.Name, c.options.TrimPrefix)
	}
	if to.Tenant == c.Name {
		to.Tenant = ""
	}
	return to, true
}
