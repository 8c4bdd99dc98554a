package v1alpha1

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (k *Keystone) validate(path *field.Path) field.ErrorList {
	errs := k.validateURL(path.Child("url"), k.URL)
	if k.Cloud != "" && k.Credential == nil {
		errs = append(errs, field.Required(path.Child("credential"), "cloud picks an entry of it"))
	}
	if k.Provision != nil {
		errs = append(errs, k.Provision.validate(path.Child("provision"))...)
		if k.Credential == nil {
			errs = append(errs, field.Required(path.Child("credential"), "provision needs it"))
		}
	}
	for i, role := range k.Roles {
		errs = append(errs, role.validate(path.Child("roles").Index(i))...)
	}
	return errs
}

func (r KeystoneRole) validate(path *field.Path) field.ErrorList {
	var errs field.ErrorList
	if r.Role == "" {
		errs = append(errs, field.Required(path.Child("role"), ""))
	}
	if r.Owner == (r.ClusterRole != "") {
		errs = append(errs, field.Required(path, "exactly one of clusterRole and owner"))
	}
	scopes := []KeystoneScope{ProjectScope, DomainScope, SystemScope}
	for i, scope := range r.Scopes {
		if !slices.Contains(scopes, scope) {
			errs = append(errs, field.NotSupported(path.Child("scopes").Index(i), scope, scopes))
		}
		if scope == SystemScope && r.Owner {
			errs = append(errs, field.Forbidden(path.Child("owner"), "the system has no owners; name a clusterRole"))
		}
	}
	return errs
}

func (p *Provision) validate(path *field.Path) field.ErrorList {
	errs := append(p.Domains.validate(path.Child("domains")), p.Projects.validate(path.Child("projects"))...)
	if p.IntervalSeconds < 0 {
		errs = append(errs, field.Invalid(path.Child("intervalSeconds"), p.IntervalSeconds, "cannot be negative"))
	}
	if p.MaxNamespaces < 0 {
		errs = append(errs, field.Invalid(path.Child("maxNamespaces"), p.MaxNamespaces, "cannot be negative"))
	}
	return errs
}

func (f Filter) validate(path *field.Path) field.ErrorList {
	return append(validateRefs(path.Child("include"), f.Include), validateRefs(path.Child("exclude"), f.Exclude)...)
}

func validateRefs(path *field.Path, refs []KeystoneRef) (errs field.ErrorList) {
	for i, ref := range refs {
		if (ref.ID == "") == (ref.Name == "") {
			errs = append(errs, field.Required(path.Index(i), "exactly one of id and name"))
		}
	}
	return errs
}
