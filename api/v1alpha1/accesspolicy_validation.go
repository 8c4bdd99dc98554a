package v1alpha1

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

const maxAccessRules = 200

// Validate returns what is wrong with the AccessPolicy by itself. Unlike a
// file's, its lines must each be able to match something.
func (p *AccessPolicy) Validate() (errs field.ErrorList) {
	spec := field.NewPath("spec")
	errs = validateInHome(p.Namespace)
	if _, err := p.Spec.Expiry(); err != nil {
		errs = append(
			errs, field.Invalid(spec.Child("expires"), p.Spec.Expires,
				"must be a time with its zone, such as 2030-01-31T18:00:00Z"))
	}
	if len(p.Spec.Rules) > maxAccessRules {
		return append(errs, field.TooMany(spec.Child("rules"), len(p.Spec.Rules), maxAccessRules))
	}
	for i, rule := range p.Spec.Rules {
		path := spec.Child("rules").Index(i)
		if p.Namespace != SystemHome {
			rule.Space = ""
		} else if rule.Tenant == "*" {
			rule.Tenant = ""
		}
		errs = append(errs, rule.Validate(path)...)
		errs = append(errs, rule.validateMatches(path, p.Namespace == SystemHome)...)
	}
	return errs
}

// Expiry returns the time of Expires, or nil if there is none.
func (s *AccessPolicySpec) Expiry() (*time.Time, error) {
	if s.Expires == "" {
		return nil, nil
	}
	expiry, err := time.Parse(time.RFC3339, s.Expires)
	return &expiry, err
}

// Validate checks the fields that Kubernetes' ABAC lacks.
func (r AccessRule) Validate(path *field.Path) (errs field.ErrorList) {
	if r.Tenant == "*" {
		errs = append(
			errs,
			field.Forbidden(path.Child("tenant"), `only an AccessPolicy in `+SystemHome+` can name "*"`),
		)
	} else if r.Tenant != "" {
		errs = append(errs, validateTenantName(path.Child("tenant"), FoldTenantName(r.Tenant))...)
	}
	if r.Space != "" && r.Space != "*" {
		errs = append(errs, validateTenantName(path.Child("space"), FoldTenantName(r.Space))...)
	}
	if r.ClusterRole != "" && (r.APIGroup != "" || r.Resource != "" || r.NonResourcePath != "" || r.Readonly) {
		errs = append(errs, field.Forbidden(path.Child("clusterRole"),
			"the role says what is granted: leave out apiGroup, resource, nonResourcePath and readonly"))
	}
	if r.ClusterRole != "" && r.Namespace == "" {
		errs = append(errs, field.Required(path.Child("namespace"), `a clusterRole needs one; "*" is all of them`))
	}
	return errs
}

func (r AccessRule) validateMatches(path *field.Path, inSystemHome bool) (errs field.ErrorList) {
	switch {
	case r.User == "" && r.Group == "":
		errs = append(errs, field.Required(path, `a user or a group; "*" is everybody in the tenant`))
	case r.User != "" && r.Group != "" && (r.User == "*") != (r.Group == "*"):
		errs = append(
			errs, field.Forbidden(path, `"*" as user or group means everybody, whatever the other says: leave one out`))
	case len(r.User) > maxSubjectName || len(r.Group) > maxSubjectName:
		errs = append(errs, field.TooLong(path, "", maxSubjectName))
	}
	switch {
	case r.ClusterRole != "":
	case strings.Contains(r.Resource, "/"):
		errs = append(
			errs, field.Invalid(path.Child("resource"), r.Resource,
				"a resource covers its subresources, which cannot be named"))
	case inSystemHome && r.Resource == "" && r.NonResourcePath == "":
		errs = append(errs, field.Required(path, "a resource or a nonResourcePath, or a clusterRole"))
	case inSystemHome:
	case r.NonResourcePath != "":
		errs = append(errs, field.Forbidden(path.Child("nonResourcePath"), "paths are not in a tenant's space"))
	case r.Resource == "" || r.Namespace == "":
		errs = append(errs, field.Required(path, `a resource and a namespace; "*" is all of them`))
	}
	return errs
}
