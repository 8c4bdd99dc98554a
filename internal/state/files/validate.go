package files

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/providers/builtin"
)

// validate applies the checks to a file's object that the API server and admission apply to an object in the cluster.
// earlier holds the objects that were loaded before it.
func validate(object metav1.Object, earlier *tenancy.Snapshot) field.ErrorList {
	switch o := object.(type) {
	case *v1alpha1.Tenant:
		errs := append(o.Validate(), earlier.CheckObjects(o.Spec.Objects)...)
		if i, rival := earlier.Contested(o.Name, o.Spec.Identities); rival != nil {
			errs = append(
				errs, field.Forbidden(field.NewPath("spec", "identities").Index(i),
					"tenant "+rival.Name+" lists this identity too"))
		}
		return errs
	case *v1alpha1.TenantClass:
		errs := append(o.Validate(), earlier.CheckObjects(o.Spec.Objects)...)
		if _, err := earlier.With(o).DefaultClass(); err != nil {
			errs = append(errs, field.Forbidden(annotationsPath.Key(v1alpha1.DefaultClassAnnotation), err.Error()))
		}
		return errs
	case *v1alpha1.IdentityProvider:
		errs := o.Validate()
		if err := builtin.Clash(o, earlier.Providers()); err != nil {
			errs = append(errs, field.Forbidden(field.NewPath("spec"), err.Error()))
		}
		return errs
	case *corev1.Namespace:
		return validateNamespace(o, earlier)
	case *rbacv1.Role:
		return v1alpha1.ValidateRules(field.NewPath("rules"), o.Rules, true)
	case *rbacv1.ClusterRole:
		return validateClusterRole(o)
	case *v1alpha1.RegoPolicy:
		errs := o.Validate()
		if o.Namespace != v1alpha1.SystemHome && earlier != nil &&
			earlier.Rego().Count(o.Namespace) >= v1alpha1.MaxRegoPolicies {
			errs = append(
				errs, field.Forbidden(field.NewPath("metadata", "namespace"),
					fmt.Sprintf("a tenant can have %d RegoPolicies", v1alpha1.MaxRegoPolicies)))
		}
		return errs
	case *rbacv1.RoleBinding:
		return validateBinding(&o.ObjectMeta, o.RoleRef, o.Subjects)
	case *rbacv1.ClusterRoleBinding:
		return validateBinding(&o.ObjectMeta, o.RoleRef, o.Subjects)
	}
	return kinds.Validate(object)
}

var annotationsPath = field.NewPath("metadata", "annotations")

func validateNamespace(namespace *corev1.Namespace, snapshot *tenancy.Snapshot) (errs field.ErrorList) {
	if causes := validation.IsDNS1123Label(namespace.Name); len(causes) > 0 {
		errs = append(errs, field.Invalid(field.NewPath("metadata", "name"), namespace.Name, causes[0]))
	}
	if tenant, labelled := namespace.Labels[v1alpha1.TenantKey]; labelled {
		if err := snapshot.CheckLabel(namespace.Name, tenant); err != nil {
			errs = append(
				errs, field.Invalid(field.NewPath("metadata", "labels").Key(v1alpha1.TenantKey), tenant, err.Error()))
		}
	}
	if list, listed := namespace.Annotations[v1alpha1.OwnersAnnotation]; listed {
		if _, err := v1alpha1.ParseOwners(list); err != nil {
			errs = append(
				errs, field.Invalid(annotationsPath.Key(v1alpha1.OwnersAnnotation), field.OmitValueType{}, err.Error()))
		}
	}
	return errs
}

func validateClusterRole(role *rbacv1.ClusterRole) field.ErrorList {
	errs := v1alpha1.ValidateRules(field.NewPath("rules"), role.Rules, false)
	if err := tenancy.CheckScope(role); err != nil {
		errs = append(
			errs, field.Invalid(annotationsPath.Key(v1alpha1.ScopeAnnotation),
				role.Annotations[v1alpha1.ScopeAnnotation], err.Error()))
	}
	if role.AggregationRule == nil {
		return errs
	}
	for i, selector := range role.AggregationRule.ClusterRoleSelectors {
		if _, err := metav1.LabelSelectorAsSelector(&selector); err != nil {
			errs = append(
				errs, field.Invalid(field.NewPath("aggregationRule", "clusterRoleSelectors").Index(i),
					field.OmitValueType{}, err.Error()))
		}
	}
	return errs
}

func validateBinding(meta *metav1.ObjectMeta, role rbacv1.RoleRef, subjects []rbacv1.Subject) (errs field.ErrorList) {
	roleKinds := []string{"ClusterRole"}
	if meta.Namespace != "" {
		roleKinds = append(roleKinds, "Role")
	}
	if !slices.Contains(roleKinds, role.Kind) {
		errs = append(errs, field.NotSupported(field.NewPath("roleRef", "kind"), role.Kind, roleKinds))
	}
	if role.Name == "" {
		errs = append(errs, field.Required(field.NewPath("roleRef", "name"), ""))
	}
	if scope, scoped := meta.Annotations[v1alpha1.ScopeAnnotation]; scoped &&
		(scope != "namespace" || meta.Namespace == "") {
		errs = append(
			errs, field.Invalid(annotationsPath.Key(v1alpha1.ScopeAnnotation), scope,
				`among bindings, only a RoleBinding can have this annotation, and its value must be "namespace"`))
	}
	subjectKinds := []string{rbacv1.UserKind, rbacv1.GroupKind, rbacv1.ServiceAccountKind}
	for i, subject := range subjects {
		switch path := field.NewPath("subjects").Index(i); {
		case !slices.Contains(subjectKinds, subject.Kind):
			errs = append(errs, field.NotSupported(path.Child("kind"), subject.Kind, subjectKinds))
		case subject.Name == "":
			errs = append(errs, field.Required(path.Child("name"), ""))
		case subject.Kind == rbacv1.ServiceAccountKind && subject.Namespace == "" && meta.Namespace == "":
			errs = append(errs, field.Required(path.Child("namespace"), ""))
		}
	}
	return errs
}
