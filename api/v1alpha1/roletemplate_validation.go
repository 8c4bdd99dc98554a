package v1alpha1

import (
	"slices"

	"github.com/go-json-experiment/json"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A tenant's templates are limited, because the controller copies each to many namespaces with its own rights.
const (
	// MaxRoleTemplates is for one tenant's home.
	MaxRoleTemplates = 20
	maxTemplateBytes = 16 << 10
)

// Validate returns what is wrong with the RoleTemplate by itself.
func (t *RoleTemplate) Validate() field.ErrorList {
	path := field.NewPath("spec")
	if encoded, _ := json.Marshal(t.Spec); t.Namespace != SystemHome && len(encoded) > maxTemplateBytes {
		return field.ErrorList{field.TooLong(path, "", maxTemplateBytes)}
	}
	errs := slices.Concat(validateInHome(t.Namespace), ValidateRules(path.Child("rules"), t.Spec.Rules, true),
		validateSelector(path.Child("namespaceSelector"), t.Spec.NamespaceSelector))
	if len(t.Spec.Scopes) == 0 || slices.Contains(t.Spec.Scopes, "") {
		errs = append(errs, field.Required(path.Child("scopes"), "Organization, Project or both"))
	}
	for i, scope := range t.Spec.Scopes {
		errs = append(errs, oneOf(path.Child("scopes").Index(i), scope, InOrganization, InProjects)...)
	}
	for i, audience := range t.Spec.BindTo {
		errs = append(errs, oneOf(path.Child("bindTo").Index(i), audience, OwnersAudience, EveryoneAudience)...)
	}
	return errs
}

// ValidateRules checks RBAC rules as the API server would.
func ValidateRules(list *field.Path, rules []rbacv1.PolicyRule, namespaced bool) (errs field.ErrorList) {
	for i, rule := range rules {
		path := list.Index(i)
		switch onPaths := len(rule.NonResourceURLs) > 0; {
		case len(rule.Verbs) == 0:
			errs = append(errs, field.Required(path.Child("verbs"), ""))
		case onPaths && (namespaced || len(rule.APIGroups)+len(rule.Resources)+len(rule.ResourceNames) > 0):
			errs = append(
				errs, field.Forbidden(path.Child("nonResourceURLs"),
					"only in a ClusterRole, in a rule that names no resources"))
		case !onPaths && (len(rule.APIGroups) == 0 || len(rule.Resources) == 0):
			errs = append(errs, field.Required(path, `both apiGroups ([""] for the core group) and resources`))
		}
	}
	return errs
}
