package v1alpha1

import (
	"errors"
	"iter"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Validate returns what is wrong with the IdentityProvider by itself.
func (p *IdentityProvider) Validate() field.ErrorList {
	errs := validateProviderName(field.NewPath("metadata", "name"), p.Name)
	path, spec := field.NewPath("spec"), &p.Spec

	if spec.OIDC != nil {
		errs = append(errs, spec.OIDC.validate(path.Child("oidc"))...)
	}
	if spec.Keystone != nil {
		errs = append(errs, spec.Keystone.validate(path.Child("keystone"))...)
	}
	if spec.Webhook != nil {
		errs = append(errs, spec.Webhook.validate(path.Child("webhook"))...)
	}
	upstreams := count(spec.OIDC != nil, spec.Keystone != nil, spec.Webhook != nil)
	if upstreams+count(spec.TokenFile != nil, spec.PasswordFile != nil, spec.Certificate != nil) != 1 {
		errs = append(
			errs, field.Required(path,
				"exactly one of oidc, keystone, webhook, tokenFile, passwordFile and certificate"))
	}
	if spec.TokenPrefix != "" && (upstreams == 0 || !tokenPrefix.MatchString(spec.TokenPrefix)) {
		errs = append(errs, field.Invalid(path.Child("tokenPrefix"), spec.TokenPrefix, `is for oidc, keystone and `+
			`webhook, and is like "east:": letters, digits and ._:- that end in one of those four`))
	}
	if spec.Tenant != "" {
		errs = append(errs, validateTenantName(path.Child("tenant"), spec.Tenant)...)
		if spec.OIDC != nil && spec.OIDC.TenantClaim != "" || spec.Webhook != nil && spec.Webhook.TenantExtra != "" ||
			spec.Keystone != nil && spec.Keystone.Provision != nil {
			errs = append(
				errs, field.Forbidden(path.Child("tenant"),
					"cannot go with tenantClaim, tenantExtra or provision, which map users to many tenants"))
		}
	}
	for path, input := range spec.Inputs() {
		errs = append(errs, input.validate(path)...)
	}
	return errs
}

// Ending in a separator keeps a prefix from matching the start of other upstreams' tokens.
var tokenPrefix = regexp.MustCompile(`^[A-Za-z0-9][\w.:-]{0,62}[._:-]$`)

func count(conditions ...bool) (n int) {
	for _, holds := range conditions {
		if holds {
			n++
		}
	}
	return n
}

// ValidateInCluster is Validate for an object of the API server's, which must
// not be able to read files from the hosts that tenantgate runs on.
func (p *IdentityProvider) ValidateInCluster() field.ErrorList {
	errs := p.Validate()
	for path, input := range p.Spec.Inputs() {
		if input.File != "" {
			errs = append(
				errs, field.Forbidden(path.Child("file"),
					"an object in a cluster cannot read files; use secret: {name, key} in "+SystemHome))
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
		if s.OIDC != nil && s.OIDC.Console != nil {
			visit(s.OIDC.Console.ClientSecret, "oidc", "console", "clientSecret")
		}
		if s.Keystone != nil {
			visit(s.Keystone.CA, "keystone", "ca")
			visit(s.Keystone.Credential, "keystone", "credential")
		}
		if s.Webhook != nil {
			visit(s.Webhook.CA, "webhook", "ca")
			visit(s.Webhook.ClientCertificate, "webhook", "clientCertificate")
			visit(s.Webhook.ClientKey, "webhook", "clientKey")
			visit(s.Webhook.BearerToken, "webhook", "bearerToken")
		}
		if s.Certificate != nil {
			visit(&s.Certificate.CA, "certificate", "ca")
		}
		visit(s.TokenFile, "tokenFile")
		visit(s.PasswordFile, "passwordFile")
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
	switch discovery := path.Child("discoveryURL"); strings.TrimRight(o.DiscoveryURL, "/") {
	case "":
	case strings.TrimRight(o.IssuerURL, "/"):
		errs = append(errs, field.Invalid(discovery, field.OmitValueType{},
			"must differ from issuerURL: it is the whole address, "+
				"which usually ends in /.well-known/openid-configuration"))
	default:
		errs = append(errs, o.validateURL(discovery, o.DiscoveryURL)...)
	}
	if len(o.Audiences) == 0 || slices.Contains(o.Audiences, "") {
		errs = append(errs, field.Required(path.Child("audiences"), "at least one client id, and no empty one"))
	}
	if o.Console != nil && !slices.Contains(o.Audiences, o.Console.ClientID) {
		errs = append(errs, field.Invalid(path.Child("console", "clientID"), o.Console.ClientID,
			"must be one of the audiences, or the console's tokens would be refused"))
	}
	return errs
}

func (w *Webhook) validate(path *field.Path) field.ErrorList {
	errs := w.validateURL(path.Child("url"), w.URL)
	if (w.ClientCertificate == nil) != (w.ClientKey == nil) {
		errs = append(errs, field.Required(path, "both clientCertificate and clientKey, or neither"))
	}
	return append(errs, oneOf(path.Child("version"), w.Version, "v1", "v1beta1")...)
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
		return field.ErrorList{
			field.Invalid(path, name,
				"must be at most 63 lower-case letters, digits and '-', with no '-' at either end"),
		}
	case name == "system" || name == "tenant":
		return field.ErrorList{
			field.Invalid(path, name, "is reserved: it would start the names of the provider's users"),
		}
	}
	return nil
}
