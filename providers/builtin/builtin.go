// Package builtin is the table of tenantgate's providers. It decides which implementation serves an IdentityProvider,
// and which tokens that implementation receives.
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
	{
		chosen: func(s *spec) bool { return s.Keystone != nil },
		build:  keystone.New,
		traits: func(s *spec) providers.Traits { return upstream(s, "") },
	},
	{
		chosen: func(s *spec) bool { return s.OIDC != nil },
		build:  oidc.New,
		traits: func(s *spec) providers.Traits { return upstream(s, s.OIDC.IssuerURL) },
	},
	{
		chosen: func(s *spec) bool { return s.Webhook != nil },
		build:  webhook.New,
		traits: func(s *spec) providers.Traits { return upstream(s, s.Webhook.Issuer) },
	},
	{chosen: func(s *spec) bool { return s.TokenFile != nil }, build: tokenfile.New, traits: operatorsFile},
	{chosen: func(s *spec) bool { return s.PasswordFile != nil }, build: passwordfile.New, traits: operatorsFile},
	{chosen: func(s *spec) bool { return s.Certificate != nil }, build: certificate.New, traits: local},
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

// Traits returns the traits of the provider that a spec describes.
func Traits(s *v1alpha1.IdentityProviderSpec) providers.Traits {
	for _, kind := range kinds {
		if kind.chosen(s) {
			return kind.traits(s)
		}
	}
	return providers.Traits{}
}

// Clash returns an error if another provider accepts the same tokens as this one.
func Clash(provider *v1alpha1.IdentityProvider, all iter.Seq[*v1alpha1.IdentityProvider]) error {
	shape := Traits(&provider.Spec).Shape
	if shape == nil {
		return nil
	}
	conflicting := ""
	for other := range all {
		theirs := Traits(&other.Spec).Shape
		conflicts := other.Name != provider.Name && theirs != nil && *theirs == *shape
		if conflicts && (conflicting == "" || other.Name < conflicting) {
			conflicting = other.Name
		}
	}
	if conflicting == "" {
		return nil
	}
	return fmt.Errorf("IdentityProvider %q also takes %s, and a token goes to one upstream only: "+
		"give one of them a tokenPrefix of its own", conflicting, shape)
}
