// Package tokenreview decides which user a token belongs to. It picks the provider, maps the provider's answer to a
// tenant, and builds the user's name and groups.
package tokenreview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apiserver/pkg/authentication/authenticator"

	"github.com/tenantgate/tenantgate/cache"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/providers"
)

const (
	// refusalTTL is short because a refused token can become valid: Keystone accepts it again once a role is granted or
	// a domain is enabled.
	refusalTTL  = 5 * time.Second
	cacheSize   = 50_000
	loadTimeout = 8 * time.Second
	// A tenant's users can create any number of tokens, so each tenant may fill only tenantShare bytes of the cache.
	// Each token counts as at least minIdentitySize bytes.
	tenantShare     = 5 << 20
	minIdentitySize = 1 << 10
)

// Source gives an Authenticator its state.
type Source interface {
	Snapshot() (*tenancy.Snapshot, error)
	Chain() *Chain
}

// Options tune an Authenticator.
type Options struct {
	// CacheTTL is the longest time that an accepted token is cached. With zero, the upstream is asked every time.
	CacheTTL time.Duration
	// LoginKeys sign and verify the tokens that LogIn issues. Without a key, LogIn fails.
	LoginKeys *LoginKeys
}

// Authenticator answers TokenReviews.
type Authenticator struct {
	source   Source
	options  Options
	verdicts *cache.Cache[verdict]
}

var _ authenticator.Token = (*Authenticator)(nil)

// verdict is a provider's answer for a token. It is cached before it is mapped to a tenant, so that a change to a
// Tenant takes effect immediately.
type verdict struct {
	identity providers.Identity
	ok       bool
	refusal  error
}

// New returns an Authenticator. Close it after use.
func New(source Source, options Options) (*Authenticator, error) {
	verdicts, err := cache.New[verdict](cache.Options{Size: cacheSize, LoadTimeout: loadTimeout, Share: tenantShare})
	if err != nil {
		return nil, err
	}
	return &Authenticator{source: source, options: options, verdicts: verdicts}, nil
}

// CacheStats returns the hits and misses of the cache of upstream answers.
func (a *Authenticator) CacheStats() cache.Stats { return a.verdicts.Stats() }

// Close frees the cache.
func (a *Authenticator) Close() { a.verdicts.Close() }

// AuthenticateToken returns the user that a token belongs to. If no provider recognizes the token, it returns false and
// no error. If the token is invalid, the error wraps a *providers.Refusal. Any other error means that the token could
// not be checked.
//
// The response never has audiences. Setting them would make the token valid for any service that asks.
func (a *Authenticator) AuthenticateToken(ctx context.Context, token string) (*authenticator.Response, bool, error) {
	snapshot, err := a.source.Snapshot()
	if err != nil {
		return nil, false, err
	}
	link, identity, err := a.identify(ctx, token)
	if link == nil {
		return nil, false, err
	}
	var response authenticator.Response
	if err == nil {
		response.User, err = link.user(snapshot, identity)
	}
	if err != nil {
		return nil, false, fmt.Errorf("provider %q: %w", link.name, err)
	}
	return &response, true, nil
}

// identify returns the link whose provider recognized the token, and that provider's answer. The link is nil if no
// provider did.
func (a *Authenticator) identify(ctx context.Context, token string) (*Link, providers.Identity, error) {
	chain := a.source.Chain()
	for _, link := range chain.local {
		if identity, ok, err := link.provider.Authenticate(ctx, token); ok || err != nil {
			return link, identity, err
		}
	}
	shape, token, ok := chain.shapeOf(token)
	if ok && shape == loginShape {
		return a.verifyLoginToken(chain, token)
	}
	link := cmp.Or(chain.upstreams[shape], chain.upstreams[shape.Canonical()])
	if !ok || link == nil {
		return nil, providers.Identity{}, nil
	}
	load := func(ctx context.Context) (cache.Answer[verdict], error) { return a.ask(ctx, link, token) }
	answer, err := a.verdicts.Get(ctx, link.generation+token, load)
	err = errors.Join(err, answer.refusal)
	if err == nil && !answer.ok {
		return nil, providers.Identity{}, nil
	}
	return link, answer.identity, err
}

// ask calls an upstream provider, and decides how long its answer is cached.
func (a *Authenticator) ask(ctx context.Context, link *Link, token string) (cache.Answer[verdict], error) {
	asked := time.Now()
	identity, ok, err := link.provider.Authenticate(ctx, token)
	if _, refused := errors.AsType[*providers.Refusal](err); err != nil && !refused {
		return cache.Answer[verdict]{}, err
	}
	expires := asked.Add(a.options.CacheTTL)
	if ok && !identity.Expires.IsZero() {
		if identity.Expires.Before(expires) {
			expires = identity.Expires
		}
		if !time.Now().Before(identity.Expires) {
			err = providers.Refuse("the token has expired: sign in again")
		}
	}
	if !ok || err != nil {
		return cache.Answer[verdict]{
			Value: verdict{refusal: err}, Expires: time.Now().Add(refusalTTL), Refusal: true,
		}, nil
	}
	return cache.Answer[verdict]{
		Value: verdict{identity: identity, ok: true}, Expires: expires,
		Payer: a.payerOf(link, identity), Size: sizeOf(identity),
	}, nil
}

// payerOf returns the tenant whose share of the cache an identity counts against. All identities without a tenant use
// one common share.
func (a *Authenticator) payerOf(link *Link, identity providers.Identity) string {
	if snapshot, err := a.source.Snapshot(); err == nil {
		if tenant, err := link.tenantOf(snapshot, identity); err == nil {
			return tenant.Name
		}
	}
	return "no tenant"
}

// sizeOf estimates the bytes that an identity takes in the cache.
func sizeOf(identity providers.Identity) int64 {
	const stringHeader = 16
	size := len(identity.Name) + len(identity.UID) + len(identity.Claim) + len(identity.Realm)
	for _, group := range identity.RealmGroups {
		size += 2*stringHeader + len(group.Realm) + len(group.Name)
	}
	for _, list := range slices.AppendSeq([][]string{identity.Groups}, maps.Values(identity.Extra)) {
		for _, text := range list {
			size += stringHeader + len(text)
		}
	}
	return int64(max(size, minIdentitySize))
}
