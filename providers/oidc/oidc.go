// Package oidc decides whether an ID token of one OpenID Connect issuer is valid, and which user its claims describe.
package oidc

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/internal/upstream"
)

// Only asymmetric algorithms are allowed. With HS256, anybody could sign a token by using the public key as the secret.
var algorithms = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512,
	jose.EdDSA,
}

type provider struct {
	spec   *v1alpha1.OIDC
	keys   *keySet
	config *gooidc.Config

	clientSecret string
	discovered   atomic.Pointer[discovered]
}

// New returns a provider for spec.oidc. The issuer is first contacted when it is needed.
func New(config providers.Config) (providers.Provider, error) {
	spec := config.Spec.OIDC
	client, err := upstream.NewClient(config, spec.Connection)
	if err != nil {
		return nil, err
	}
	secret, err := readClientSecret(config)
	if err != nil {
		return nil, err
	}
	// go-oidc can check only one audience, so verify checks the list itself.
	verification := &gooidc.Config{SkipClientIDCheck: true}
	for _, algorithm := range algorithms {
		verification.SupportedSigningAlgs = append(verification.SupportedSigningAlgs, string(algorithm))
	}
	return &provider{spec: spec, keys: newKeySet(spec, client), config: verification, clientSecret: secret}, nil
}

// Check implements providers.Checker.
func (p *provider) Check(ctx context.Context) error {
	keys, err := p.keys.fetch(ctx)
	if err == nil && len(keys) == 0 {
		return errors.New("the issuer publishes no signing key")
	}
	return err
}

func (p *provider) Authenticate(ctx context.Context, token string) (providers.Identity, bool, error) {
	shape, _ := providers.ShapeOf(token)
	if shape.Issuer != p.spec.IssuerURL && shape.Canonical().Issuer != p.spec.IssuerURL {
		return providers.Identity{}, false, nil
	}
	verified, err := p.verify(ctx, token)
	if err != nil {
		return providers.Identity{}, false, err
	}
	identity, err := p.identify(verified)
	return identity, err == nil, err
}

// verify fetches the keys before it calls go-oidc. An error from go-oidc then always means an invalid token, never an
// unreachable issuer.
func (p *provider) verify(ctx context.Context, token string) (*gooidc.IDToken, error) {
	signed, err := jose.ParseSignedCompact(token, algorithms)
	if err != nil {
		return nil, providers.Refuse("the token is not signed with a public-key algorithm")
	}
	keys, err := p.keys.matching(ctx, signed.Signatures[0].Header.KeyID)
	if err != nil {
		return nil, err
	}
	verifier := gooidc.NewVerifier(p.spec.IssuerURL, &gooidc.StaticKeySet{PublicKeys: keys}, p.config)
	verified, err := verifier.Verify(ctx, token)
	if _, expired := errors.AsType[*gooidc.TokenExpiredError](err); expired {
		return nil, providers.Refuse("the token has expired: sign in again")
	}
	if err != nil {
		return nil, providers.Refuse("the token is not signed by a key of the issuer's, or is not valid yet")
	}
	isOurs := func(audience string) bool { return slices.Contains(p.spec.Audiences, audience) }
	if !slices.ContainsFunc(verified.Audience, isOurs) {
		return nil, providers.Refuse("the token is for %q, and none of those is in %q",
			verified.Audience, p.spec.Audiences)
	}
	return verified, nil
}

func (p *provider) identify(token *gooidc.IDToken) (providers.Identity, error) {
	var claims claimSet
	if err := token.Claims(&claims); err != nil {
		return providers.Identity{}, providers.Refuse("the token's claims are not a JSON object")
	}
	identity := providers.Identity{UID: token.Subject, Expires: token.Expiry}
	err := claims.check(p.spec.RequiredClaims)
	// Like the API server, require a verified email address only if the address is used to identify the user.
	if err == nil && slices.Contains([]string{p.spec.UsernameClaim, p.spec.TenantClaim, p.spec.GroupsClaim}, "email") {
		err = claims.checkEmail()
	}
	if err == nil {
		identity.Name, err = claims.username(cmp.Or(p.spec.UsernameClaim, "sub"))
	}
	if err == nil && p.spec.TenantClaim != "" {
		identity.Claim, err = claims.single(p.spec.TenantClaim)
	}
	if err == nil && p.spec.GroupsClaim != "" {
		identity.Groups, err = claims.groups(p.spec.GroupsClaim)
	}
	if err != nil {
		return providers.Identity{}, err
	}
	return identity, nil
}
