package tokenreview

import (
	"crypto/rand"
	"slices"
	"strings"

	"github.com/tenantgate/tenantgate/providers"
)

// Link is one provider in a Chain.
type Link struct {
	name     string
	tenant   string
	traits   providers.Traits
	provider providers.Provider
	// generation is part of every cache key, so that a rebuilt provider does not get the old one's cached answers.
	generation string
}

// NewLink wraps a provider. name and tenant are the name and spec.tenant of its IdentityProvider. Keep the Link for as
// long as the provider: a new Link starts with no cached answers.
func NewLink(name, tenant string, traits providers.Traits, provider providers.Provider) *Link {
	return &Link{name: name, tenant: tenant, traits: traits, provider: provider, generation: rand.Text()}
}

// Chain is an immutable set of providers. Its zero value is empty.
type Chain struct {
	local     []*Link
	upstreams map[providers.Shape]*Link
	// prefixes are the upstreams' token prefixes, longest first.
	prefixes []string
}

// NewChain builds a chain from the links. If two links accept the same token shape, neither gets those tokens.
func NewChain(links ...*Link) *Chain {
	chain := &Chain{upstreams: map[providers.Shape]*Link{}}
	for _, link := range links {
		shape := link.traits.Shape
		if shape == nil {
			chain.local = append(chain.local, link)
			continue
		}
		if _, taken := chain.upstreams[*shape]; taken {
			link = nil
		}
		chain.upstreams[*shape] = link
		if shape.Prefix != "" {
			chain.prefixes = append(chain.prefixes, shape.Prefix)
		}
	}
	slices.SortFunc(chain.local, func(a, b *Link) int { return strings.Compare(a.name, b.name) })
	slices.SortFunc(chain.prefixes, func(a, b string) int { return len(b) - len(a) })
	return chain
}

// shapeOf returns the shape of a token, and the token without its prefix.
func (c *Chain) shapeOf(token string) (providers.Shape, string, bool) {
	var prefix string
	if i := slices.IndexFunc(c.prefixes, func(prefix string) bool { return strings.HasPrefix(token, prefix) }); i >= 0 {
		prefix = c.prefixes[i]
	}
	shape, ok := providers.ShapeOf(token[len(prefix):])
	shape.Prefix = prefix
	return shape, token[len(prefix):], ok
}
