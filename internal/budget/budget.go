// Package budget divides what tenants share on one replica, so that no tenant can use it all. That covers processor
// time, concurrent requests, the memory of requests in flight, calls to other services, and turns in a work queue.
package budget

import (
	"sync"

	"golang.org/x/time/rate"
	"k8s.io/utils/lru"
)

// maxKeys bounds memory. Beyond it, the least recently used key is dropped, and later starts with a full budget.
const maxKeys = 250_000

// Budgets keeps a separate rate limiter for each key. It is safe for concurrent use.
type Budgets struct {
	perSecond rate.Limit
	burst     int

	mu       sync.Mutex
	limiters *lru.Cache
}

// New returns budgets in which each key has a token bucket of size burst, which refills at perSecond.
func New(perSecond float64, burst int) *Budgets {
	return &Budgets{perSecond: rate.Limit(perSecond), burst: burst, limiters: lru.New(maxKeys)}
}

// Of returns a key's limiter.
func (b *Budgets) Of(key string) *rate.Limiter {
	b.mu.Lock()
	defer b.mu.Unlock()
	stored, _ := b.limiters.Get(key)
	limiter, ok := stored.(*rate.Limiter)
	if !ok {
		limiter = rate.NewLimiter(b.perSecond, b.burst)
		b.limiters.Add(key, limiter)
	}
	return limiter
}
