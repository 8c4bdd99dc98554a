// Package budget decides how much of what all tenants share each one gets on this replica: time,
// slots to compute in, memory for requests under way, calls to others, and turns in a work queue.
package budget

import (
	"sync"

	"golang.org/x/time/rate"
	"k8s.io/utils/lru"
)

// maxKeys bounds memory. The key that has been idle longest starts afresh.
const maxKeys = 50_000

// Budgets keeps one rate limit for each of many keys, so that no key can spend another's. It is safe for concurrent
// use.
type Budgets struct {
	perSecond rate.Limit
	burst     int

	mu       sync.Mutex
	limiters *lru.Cache
}

// New returns budgets that each hold burst and refill at perSecond.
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
