package v1alpha1

import (
	"errors"
	"iter"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Validate returns what is wrong with the IdentityProvider by itself.
func (p *IdentityProvider) Validate() field.ErrorList {
	errs := validateProviderName(field.NewPath("metadata", "name"), p.Name)
	path, spec := field.NewPath("spec"), &p.Spec

	kinds := 0
	if spec.OIDC != nil {
		kinds++
		errs = append(errs, spec.OIDC.validate(path.Child("oidc"))...)
	}
	if spec.Keystone != nil {
		kinds++
		errs = append(errs, spec.Keystone.validate(path.Child("keystone"))...)
	}
	if spec.TokenFile != nil {
		kinds++
	}
	if kinds != 1 {
		errs = append(errs, field.Required(path, "exactly one of oidc, keystone and tokenFile"))
	}
	if spec.Tenant != "" {
		errs = append(errs, validateTenantName(path.Child("tenant"), spec.Tenant)...)
		if spec.OIDC != nil && spec.OIDC.TenantClaim != "" {
			errs = append(errs, field.Forbidden(path.Child("tenant"), "set this or oidc.tenantClaim, not both"))
		}
	}
	for path, input := range spec.Inputs() {
		errs = append(errs, input.validate(path)...)
	}
	return errs
}

// ValidateInCluster is Validate for an object of the API server's, which must
// not be able to read files from the hosts that tenantgate runs on.
func (p *IdentityProvider) ValidateInCluster() field.ErrorList {
	errs := p.Validate()
	for path, input := range p.Spec.Inputs() {
		if input.File != "" {
			errs = append(errs, field.Forbidden(path.Child("file"), "an object in a cluster cannot read files; use secret: {name, key} in "+SystemHome))
		}
	}
	return errs
}

// Inputs yields each input that is set, with its path.
func (s *IdentityProviderSpec) Inputs() iter.Seq2[*field.Path, *Input] {
	return func(yield func(*field.Path, *Input) bool) {
		more := true
		visit := func(input *Input, names ...string) {
			if more && input != nil {
				more = yield(field.NewPath("spec", names...), input)
			}
		}
		if s.OIDC != nil {
			visit(s.OIDC.CA, "oidc", "ca")
		}
		if s.Keystone != nil {
			visit(s.Keystone.CA, "keystone", "ca")
			visit(s.Keystone.Credential, "keystone", "credential")
		}
		visit(s.TokenFile, "tokenFile")
	}
}

// Permits says why tokens may not be sent to, or keys taken from, an address.
func (c Connection) Permits(u *url.URL) error {
	host := u.Hostname()
	address, err := netip.ParseAddr(host)
	loopback := host == "localhost" || err == nil && address.IsLoopback()
	switch {
	case host == "" || u.Scheme != "https" && u.Scheme != "http":
		return errors.New("must be an https:// URL")
	case u.Scheme == "http" && !loopback && !c.AllowPlainHTTP:
		return errors.New("http:// is only for loopback; use https://, or set allowPlainHTTP")
	}
	return nil
}

// validateURL never shows the URL, which may hold a password.
func (c Connection) validateURL(path *field.Path, raw string) field.ErrorList {
	u, err := url.Parse(raw)
	if err != nil || u.User != nil || strings.ContainsAny(raw, "?# ") {
		err = errors.New("must be an https:// URL with no user, query, fragment or space")
	} else {
		err = c.Permits(u)
	}
	if err != nil {
		return field.ErrorList{field.Invalid(path, field.OmitValueType{}, err.Error())}
	}
	return nil
}

func (o *OIDC) validate(path *field.Path) field.ErrorList {
	errs := o.validateURL(path.Child("issuerURL"), o.IssuerURL)
	if len(o.Audiences) == 0 || slices.Contains(o.Audiences, "") {
		errs = append(errs, field.Required(path.Child("audiences"), "at least one client id, and no empty one"))
	}
	return errs
}

func (k *Keystone) validate(path *field.Path) field.ErrorList {
	errs := k.validateURL(path.Child("url"), k.URL)
	if k.Cloud != "" && k.Credential == nil {
		errs = append(errs, field.Required(path.Child("credential"), "cloud picks an entry of it"))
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

func (in *Input) validate(path *field.Path) field.ErrorList {
	switch {
	case (in.File == "") == (in.Secret == nil):
		return field.ErrorList{field.Required(path, "exactly one of file and secret")}
	case in.Secret != nil && (in.Secret.Name == "" || in.Secret.Key == ""):
		return field.ErrorList{field.Required(path.Child("secret"), "both name and key")}
	}
	return nil
}

// A provider's name starts the names of its users, so it must not spell
// Kubernetes' prefix or ours.
func validateProviderName(path *field.Path, name string) field.ErrorList {
	switch {
	case len(validation.IsDNS1123Label(name)) > 0:
		return field.ErrorList{field.Invalid(path, name, "must be at most 63 lower-case letters, digits and '-', with no '-' at either end")}
	case name == "system" || name == "tenant":
		return field.ErrorList{field.Invalid(path, name, "is reserved: it would start the names of the provider's users")}
	}
	return nil
}
