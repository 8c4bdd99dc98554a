// Package builtin is the table of tenantgate's providers. It decides which
// implementation serves an IdentityProvider, and which tokens it is shown.
package builtin

import (
	"errors"
	"fmt"
	"iter"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/certificate"
	"github.com/tenantgate/tenantgate/providers/keystone"
	"github.com/tenantgate/tenantgate/providers/oidc"
	"github.com/tenantgate/tenantgate/providers/passwordfile"
	"github.com/tenantgate/tenantgate/providers/tokenfile"
	"github.com/tenantgate/tenantgate/providers/webhook"
)

type spec = v1alpha1.IdentityProviderSpec

type kind struct {
	chosen func(*spec) bool
	build  func(providers.Config) (providers.Provider, error)
	traits func(*spec) providers.Traits
}

var kinds = []kind{
	{func(s *spec) bool { return s.Keystone != nil }, keystone.New, func(s *spec) providers.Traits {
		return upstream(s, "")
	}},
	{func(s *spec) bool { return s.OIDC != nil }, oidc.New, func(s *spec) providers.Traits {
		return upstream(s, s.OIDC.IssuerURL)
	}},
	{func(s *spec) bool { return s.Webhook != nil }, webhook.New, func(s *spec) providers.Traits {
		return upstream(s, s.Webhook.Issuer)
	}},
	{func(s *spec) bool { return s.TokenFile != nil }, tokenfile.New, operatorsFile},
	{func(s *spec) bool { return s.PasswordFile != nil }, passwordfile.New, operatorsFile},
	{func(s *spec) bool { return s.Certificate != nil }, certificate.New, local},
}

func upstream(s *spec, issuer string) providers.Traits {
	return providers.Traits{Shape: &providers.Shape{Prefix: s.TokenPrefix, Issuer: issuer}}
}

func operatorsFile(*spec) providers.Traits { return providers.Traits{OperatorsFile: true} }

func local(*spec) providers.Traits { return providers.Traits{} }

// New builds the provider that a valid spec describes.
func New(config providers.Config) (providers.Provider, error) {
	for _, kind := range kinds {
		if kind.chosen(config.Spec) {
			return kind.build(config)
		}
	}
	return nil, errors.New("the spec sets no kind of provider")
}

// Traits returns how the provider of a spec is treated.
func Traits(s *v1alpha1.IdentityProviderSpec) providers.Traits {
	for _, kind := range kinds {
		if kind.chosen(s) {
			return kind.traits(s)
		}
	}
	return providers.Traits{}
}

// Clash returns an error if another provider takes the same tokens as this one.
func Clash(provider *v1alpha1.IdentityProvider, all iter.Seq[*v1alpha1.IdentityProvider]) error {
	shape := Traits(&provider.Spec).Shape
	if shape == nil {
		return nil
	}
	rival := ""
	for other := range all {
		theirs := Traits(&other.Spec).Shape
		if other.Name != provider.Name && theirs != nil && *theirs == *shape && (rival == "" || other.Name < rival) {
			rival = other.Name
		}
	}
	if rival == "" {
		return nil
	}
	return fmt.Errorf("IdentityProvider %q also takes %s, and a token goes to one upstream only: "+
		"give one of them a tokenPrefix of its own", rival, shape)
}
