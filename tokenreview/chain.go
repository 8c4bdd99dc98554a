package tokenreview

import (
	"crypto/rand"
	"slices"
	"strings"

	"github.com/tenantgate/tenantgate/providers"
)

// Link is a provider with its place in a Chain.
type Link struct {
	name     string
	tenant   string
	shape    *providers.Shape
	provider providers.Provider
	// generation is in every cache key, so that a rebuilt provider starts afresh.
	generation string
}

// NewLink wraps the provider of the IdentityProvider of that name. tenant is
// its spec.tenant. shape is that of the tokens which it is shown; nil marks a
// local provider, which is shown all and whose names are kept as written.
// Reuse a Link for as long as its provider: cached answers belong to it.
func NewLink(name, tenant string, shape *providers.Shape, provider providers.Provider) *Link {
	return &Link{name: name, tenant: tenant, shape: shape, provider: provider, generation: rand.Text()}
}

// Chain is an immutable set of providers. Its zero value is empty.
type Chain struct {
	local     []*Link
	upstreams map[providers.Shape]*Link
}

// NewChain orders the links. A shape that two of them take goes to neither.
func NewChain(links ...*Link) *Chain {
	chain := &Chain{upstreams: map[providers.Shape]*Link{}}
	for _, link := range links {
		if link.shape == nil {
			chain.local = append(chain.local, link)
		} else if _, taken := chain.upstreams[*link.shape]; taken {
			chain.upstreams[*link.shape] = nil
		} else {
			chain.upstreams[*link.shape] = link
		}
	}
	slices.SortFunc(chain.local, func(a, b *Link) int { return strings.Compare(a.name, b.name) })
	return chain
}

// upstreamFor returns the one upstream that may see the token, or nil.
func (c *Chain) upstreamFor(token string) *Link {
	shape, ok := providers.ShapeOf(token)
	if !ok {
		return nil
	}
	return c.upstreams[shape]
}
