// Package builtin is the table of tenantgate's providers. It decides which
// implementation serves an IdentityProvider, and which tokens it is shown.
package builtin

import (
	"errors"
	"fmt"
	"iter"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/keystone"
	"github.com/tenantgate/tenantgate/providers/oidc"
	"github.com/tenantgate/tenantgate/providers/tokenfile"
)

type spec = v1alpha1.IdentityProviderSpec

type kind struct {
	chosen func(*spec) bool
	build  func(providers.Config) (providers.Provider, error)
	// shape is nil for a local provider, which may see every token because it sends none anywhere.
	shape func(*spec) providers.Shape
}

var kinds = []kind{
	{func(s *spec) bool { return s.Keystone != nil }, keystone.New, noIssuer},
	{func(s *spec) bool { return s.OIDC != nil }, oidc.New, oidc.Shape},
	{func(s *spec) bool { return s.TokenFile != nil }, tokenfile.New, nil},
}

func noIssuer(*spec) providers.Shape { return providers.Shape{} }

// New builds the provider that a valid spec describes.
func New(config providers.Config) (providers.Provider, error) {
	for _, kind := range kinds {
		if kind.chosen(config.Spec) {
			return kind.build(config)
		}
	}
	return nil, errors.New("the spec sets no kind of provider")
}

// Shape returns the shape of the tokens that go to an upstream, or nil for a local provider.
func Shape(s *v1alpha1.IdentityProviderSpec) *providers.Shape {
	for _, kind := range kinds {
		if kind.chosen(s) && kind.shape != nil {
			return new(kind.shape(s))
		}
	}
	return nil
}

// Clash returns an error if another provider takes the same tokens as this one.
func Clash(provider *v1alpha1.IdentityProvider, all iter.Seq[*v1alpha1.IdentityProvider]) error {
	shape := Shape(&provider.Spec)
	if shape == nil {
		return nil
	}
	rival := ""
	for other := range all {
		theirs := Shape(&other.Spec)
		if other.Name != provider.Name && theirs != nil && *theirs == *shape && (rival == "" || other.Name < rival) {
			rival = other.Name
		}
	}
	if rival == "" {
		return nil
	}
	return fmt.Errorf("IdentityProvider %q also takes %s, and a token goes to one upstream only: remove one of them", rival, shape)
}
