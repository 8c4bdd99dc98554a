package admission

import (
	"fmt"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
)

// idleSubjects warns of a RoleBinding to another tenant's service account, which grants nothing.
// Another tenant's namespace and a missing one get the same warning.
func idleSubjects(r *request) error {
	if !r.place.IsTenantNamespace() {
		return nil
	}
	c, err := decode[rbacv1.RoleBinding](r)
	if err != nil {
		return err
	}
	for _, subject := range added(c.old.Subjects, c.new.Subjects) {
		name := accountNamespace(subject)
		place := r.view.PlaceOf(name)
		if place.Namespace == nil {
			place.Tenant = r.view.PrefixHolder(name)
		}
		// A binding to a system service account does work, because the cluster's RBAC honours it.
		if name != "" && place.Tenant != r.place.Tenant && !place.Tenant.IsSystem() &&
			(place.Tenant == nil || place.Space() != r.place.Tenant.MembersFrom()) {
			r.warnings = append(r.warnings, fmt.Sprintf(
				"namespace %.63q is not in tenant %q, so binding its service accounts has no effect: "+
					"share with an AccessPolicy instead", name, r.place.Tenant.Name))
			break
		}
	}
	return nil
}

// accountNamespace knows all three ways of naming service accounts.
func accountNamespace(subject rbacv1.Subject) (namespace string) {
	switch subject.Kind {
	case rbacv1.ServiceAccountKind:
		namespace = subject.Namespace
	case rbacv1.UserKind:
		namespace, _, _ = serviceaccount.SplitUsername(subject.Name)
	case rbacv1.GroupKind:
		if rest, ok := strings.CutPrefix(subject.Name, serviceaccount.ServiceAccountGroupPrefix); ok {
			namespace = rest
		}
	}
	return namespace
}
