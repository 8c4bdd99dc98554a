// Package keystone decides whether an OpenStack token is valid, and which domain it belongs to. That is the domain of
// the token's scope. Domains are identified by id, because their names can change.
package keystone

import (
	"context"
	"errors"
	"net/http"
	"regexp"

	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/internal/upstream"
)

// systemClaim is the Identity.Claim of a system-scoped token.
const systemClaim = "scope:system"

// tokenSyntax matches Fernet and JWS tokens. It does not match a Kubernetes bootstrap token, or text that is invalid in
// an HTTP header.
var tokenSyntax = regexp.MustCompile(`^(?:[\w=-]+|eyJ[\w-]+\.[\w-]+\.[\w-]+)$`)

const maxTokenLength = 8 << 10

type provider struct {
	api      *api
	throttle *upstream.Throttle
	// looksUpRoles is true if a user also gets the roles that it holds outside its token's scope.
	looksUpRoles bool
	// groupNames caches the names of the groups in federated tokens, keyed by group id.
	groupNames *cache.LRUExpireCache
	// describe builds the identity for a token that Keystone has validated.
	describe func(ctx context.Context, token string, body *tokenBody) (providers.Identity, error)
}

// New returns a provider for spec.keystone. Keystone is first contacted when it is needed.
func New(config providers.Config) (providers.Provider, error) {
	api, err := newAPI(config)
	if err != nil {
		return nil, err
	}
	p := &provider{api: api, throttle: upstream.NewThrottle(), groupNames: cache.NewLRUExpireCache(maxGroupNames)}
	p.describe = p.identity
	if api.service == nil {
		return p, nil
	}
	p.looksUpRoles = !config.Spec.Keystone.TokenRolesOnly
	return &directory{provider: p}, nil
}

func (p *provider) Authenticate(ctx context.Context, token string) (providers.Identity, bool, error) {
	shape, ok := providers.ShapeOf(token)
	if !ok || shape.Issuer != "" || len(token) > maxTokenLength || !tokenSyntax.MatchString(token) {
		return providers.Identity{}, false, nil
	}
	identity, err := p.throttle.Do(ctx, token, func() (providers.Identity, error) { return p.identify(ctx, token) })
	return identity, err == nil, err
}

func (p *provider) identify(ctx context.Context, token string) (providers.Identity, error) {
	body, err := p.validate(ctx, token)
	if err != nil {
		return providers.Identity{}, err
	}
	return p.describe(ctx, token, body)
}

func (p *provider) identity(ctx context.Context, token string, body *tokenBody) (providers.Identity, error) {
	identity, err := body.identity()
	if err != nil {
		return providers.Identity{}, err
	}
	if body.delegated() {
		identity.Extra[v1alpha1.DelegatedExtra] = []string{"true"}
	} else if p.looksUpRoles && identity.Claim != systemClaim {
		identity.Extra[v1alpha1.KeystoneUserExtra] = []string{body.User.ID}
		identity.Extra[v1alpha1.KeystoneDomainExtra] = []string{identity.Claim}
	}
	if identity.Groups, err = p.groups(ctx, token, body.User.ID, body.User.Domain.ID); err != nil {
		return providers.Identity{}, err
	}
	err = p.addFederation(ctx, token, body, &identity)
	return identity, err
}

// Check implements providers.Checker.
func (p *provider) Check(ctx context.Context) error {
	// Without role lookups, read the version document, which needs no token. With them, read role_inferences, which
	// only a system reader may do. role_assignments would not do as a test: for a weaker credential, Keystone silently
	// limits that list to the credential's domain.
	path, doing := "", "reaching Keystone"
	if p.looksUpRoles {
		path, doing = "role_inferences", "checking that the credential is a system reader's"
	}
	if err := p.api.get(ctx, call{path: path}, &struct{}{}); err != nil {
		return upstream.Outage(doing, err)
	}
	return nil
}

func (p *provider) validate(ctx context.Context, token string) (*tokenBody, error) {
	var reply struct {
		Token tokenBody `json:"token"`
	}
	err := p.api.get(ctx, call{path: "auth/tokens?nocatalog", userToken: token, subject: token}, &reply)
	if _, login := errors.AsType[loginError](err); login {
		return nil, err
	}
	switch status := upstream.Status(err); {
	case err == nil:
		return &reply.Token, reply.Token.checkLimits()
	case status == http.StatusNotFound:
		return nil, providers.Refuse(
			"Keystone does not accept the token: it is expired, revoked or unknown; sign in again")
	// With a service credential, 401 and 403 are about that credential, not about the user's token.
	case status == http.StatusUnauthorized && p.api.service == nil:
		return nil, providers.Refuse("Keystone does not accept the token: it is expired, revoked or unknown, " +
			"or its application credential has access rules; sign in again")
	case status == http.StatusForbidden && p.api.service == nil:
		return nil, providers.Refuse(
			"Keystone does not let this token validate itself: the provider needs a credential")
	}
	return nil, upstream.Outage("validating a token at Keystone", err)
}
