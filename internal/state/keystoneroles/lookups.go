// Package keystoneroles looks up a user's roles in Keystone, and caches them. It refreshes an entry that is in use
// before it expires. It limits the rate of each tenant's look-ups.
package keystoneroles

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/cache"
	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/internal/state/providerset"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/providers"
)

const (
	// maxWait is less than the API server's 3-second timeout. After it, the request to Keystone continues, so that the
	// next review finds the answer in the cache.
	maxWait     = 2500 * time.Millisecond
	loadTimeout = 10 * time.Second
	// Each tenant has this budget on each replica.
	loadsPerSecond = 10
	loadBurst      = 100
)

// Lookups is safe for concurrent use.
type Lookups struct {
	provider func(name string) providerset.Provider
	ttl      time.Duration
	holders  *cache.Cache[providers.Assignments]
	domains  *cache.Cache[bool]
	budgets  *budget.Budgets
}

// New returns look-ups whose answers are cached for ttl. Close them after use.
func New(provider func(name string) providerset.Provider, ttl time.Duration) (*Lookups, error) {
	holders, err := cache.New[providers.Assignments](cache.Options{Size: 50_000, LoadTimeout: loadTimeout})
	if err != nil {
		return nil, err
	}
	domains, err := cache.New[bool](cache.Options{Size: 10_000, LoadTimeout: loadTimeout})
	if err != nil {
		holders.Close()
		return nil, err
	}
	return &Lookups{provider, ttl, holders, domains, budget.New(loadsPerSecond, loadBurst)}, nil
}

// CacheStats returns the statistics of the cache of users' and groups' roles.
func (l *Lookups) CacheStats() cache.Stats { return l.holders.Stats() }

// Close frees the caches.
func (l *Lookups) Close() {
	l.holders.Close()
	l.domains.Close()
}

// LookUpKeystoneRoles is part of tenancy.Source.
func (l *Lookups) LookUpKeystoneRoles(ctx context.Context, lookup tenancy.RoleLookup) ([]string, error) {
	names, err := l.lookUp(ctx, lookup)
	if err != nil {
		return nil, fmt.Errorf("provider %q: %w", lookup.Provider, err)
	}
	return names, nil
}

func (l *Lookups) lookUp(ctx context.Context, lookup tenancy.RoleLookup) ([]string, error) {
	client := l.provider(lookup.Provider)
	directory, ok := client.Provider.(providers.Directory)
	if !ok {
		return nil, errors.New("it has no working credential")
	}
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	// The keys include the payer, so that a tenant never waits for another tenant's exhausted budget.
	scope := client.Generation + lookup.Payer + "/"
	key, load := "user/"+lookup.User, loader(l, lookup.Payer, lookup.User, directory.Assignments)
	if lookup.Group != "" {
		groups, ok := directory.(providers.GroupDirectory)
		if !ok {
			return nil, errors.New("it cannot look up the roles of groups")
		}
		key, load = "group/"+lookup.Group, loader(l, lookup.Payer, lookup.Group, groups.GroupAssignments)
	}
	assignments, err := l.holders.Get(ctx, scope+key, load)
	if err != nil {
		return nil, err
	}
	roles := assignments.Domains[lookup.ID]
	if lookup.Scope == v1alpha1.ProjectScope {
		roles = assignments.Projects[lookup.ID]
	}
	if len(roles.Names) == 0 || roles.DomainID == lookup.TokenDomain {
		return roles.Names, nil
	}
	// Keystone keeps role assignments when their domain is disabled, so check the domain too.
	enabled, err := l.domains.Get(ctx, scope+roles.DomainID,
		loader(l, lookup.Payer, roles.DomainID, directory.DomainEnabled))
	if !enabled {
		return nil, err
	}
	return roles.Names, nil
}

func loader[V any](l *Lookups, payer, id string, ask func(context.Context, string) (V, error)) cache.Loader[V] {
	return func(ctx context.Context) (cache.Answer[V], error) {
		if err := l.budgets.Of(payer).Wait(ctx); err != nil {
			return cache.Answer[V]{}, fmt.Errorf("tenant %q needs too many role look-ups: %w", payer, err)
		}
		asked := time.Now()
		value, err := ask(ctx, id)
		return cache.Answer[V]{Value: value, Expires: asked.Add(l.ttl), Refresh: asked.Add(l.ttl * 9 / 10)}, err
	}
}
