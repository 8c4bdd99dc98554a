// Package cache decides when an upstream must be asked again. It keeps answers
// until they expire, and lets concurrent requests for one key share one call.
package cache

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dgraph-io/ristretto/v2"
	"golang.org/x/sync/singleflight"
)

// Options configure a Cache.
type Options struct {
	// Size is how many successes the cache holds. It holds the same number of refusals in addition.
	Size int64
	// LoadTimeout is the time limit for one call of a Loader.
	LoadTimeout time.Duration
	// Share, if set, limits the total Answer.Size that one Payer can have in the cache.
	Share int64
}

// Answer is an upstream's definite result for a key: a success or a refusal.
type Answer[V any] struct {
	Value V
	// Expires is when the answer leaves the cache. An answer that has already expired is returned but not cached.
	Expires time.Time
	// Refresh, if set, is the time after which a Get reloads the answer in the background. Callers then never wait for
	// a key that is in regular use.
	Refresh time.Time
	// Refusal marks a negative answer. Refusals are stored separately, so that a flood of invalid keys cannot evict
	// successes.
	Refusal bool
	// Payer, if set, names whose Options.Share the answer counts against while it is cached. Size is how much it
	// counts.
	Payer string
	Size  int64
}

// Loader asks the upstream. An error means that the upstream gave no definite answer. Errors are never cached.
type Loader[V any] func(context.Context) (Answer[V], error)

// Cache is safe for concurrent use. It may forget any answer early, so it must
// not be the only record of a revocation.
type Cache[V any] struct {
	macs         sync.Pool
	loadTimeout  time.Duration
	flights      singleflight.Group
	hits, misses atomic.Uint64
	shares       *shares

	// closing keeps Close from running during a call to ristretto, which could panic. That can happen because a load
	// outlives the request that started it. After Close, ristretto ignores every call.
	closing             sync.RWMutex
	successes, refusals *ristretto.Cache[string, *entry[V]]
}

// entry holds the full digest of its key. ristretto compares only weak hashes of keys, which can collide.
type entry[V any] struct {
	digest string
	Answer[V]
	charge *charge
	// lastRefresh is when the last refresh began, in Unix nanoseconds.
	lastRefresh atomic.Int64
}

// minRefreshInterval keeps a busy key from retrying a failed refresh on every Get.
const minRefreshInterval = time.Second

func (e *entry[V]) needsRefresh() bool { return !e.Refresh.IsZero() && !time.Now().Before(e.Refresh) }

// claimRefresh returns true to at most one caller in each minRefreshInterval.
func (e *entry[V]) claimRefresh() bool {
	last, now := e.lastRefresh.Load(), time.Now().UnixNano()
	return time.Duration(now-last) >= minRefreshInterval && e.lastRefresh.CompareAndSwap(last, now)
}

// New returns an empty cache. Close it to stop its goroutines.
func New[V any](options Options) (*Cache[V], error) {
	if options.LoadTimeout <= 0 {
		return nil, errors.New("a cache needs a load timeout")
	}
	shares := &shares{limit: options.Share, byPayer: map[string]*share{}}
	config := &ristretto.Config[string, *entry[V]]{
		MaxCost:            options.Size,
		NumCounters:        10 * options.Size,
		BufferItems:        64,
		IgnoreInternalCost: true, // otherwise ristretto adds its overhead, and a cost of 1 counts as about 57
		OnExit: func(gone *entry[V]) {
			if gone != nil {
				shares.refund(gone.charge)
			}
		},
	}
	successes, err := ristretto.NewCache(config)
	if err != nil {
		return nil, fmt.Errorf("creating a cache: %w", err)
	}
	// Refusals expire soon, so a long access history for them would waste memory.
	config.NumCounters = options.Size
	refusals, err := ristretto.NewCache(config)
	if err != nil {
		successes.Close()
		return nil, fmt.Errorf("creating a cache: %w", err)
	}
	secret := []byte(rand.Text())
	return &Cache[V]{
		macs:        sync.Pool{New: func() any { return hmac.New(sha256.New, secret) }},
		loadTimeout: options.LoadTimeout, shares: shares, successes: successes, refusals: refusals,
	}, nil
}

// Get returns the cached value for key. On a miss it calls load, and concurrent callers with the same key share that
// call. The key may be a secret: the cache stores only its HMAC.
func (c *Cache[V]) Get(ctx context.Context, key string, load Loader[V]) (V, error) {
	digest := c.digest(key)
	if found, ok := c.cached(digest); ok {
		c.hits.Add(1)
		if found.needsRefresh() && found.claimRefresh() {
			c.startLoad(ctx, digest, load)
		}
		return found.Value, nil
	}
	c.misses.Add(1)
	select {
	case result := <-c.startLoad(ctx, digest, load):
		answer, _ := result.Val.(Answer[V])
		return answer.Value, result.Err
	case <-ctx.Done():
		var none V
		return none, ctx.Err()
	}
}

// startLoad starts a load for the digest, or joins the load that is in progress.
func (c *Cache[V]) startLoad(ctx context.Context, digest string, load Loader[V]) <-chan singleflight.Result {
	return c.flights.DoChan(digest, func() (any, error) {
		// Another load may have finished since the caller checked the cache.
		if found, ok := c.cached(digest); ok && !found.needsRefresh() {
			return found.Answer, nil
		}
		return c.load(ctx, digest, load)
	})
}

// Stats count the calls of Get.
type Stats struct{ Hits, Misses uint64 }

// Stats returns the counts so far.
func (c *Cache[V]) Stats() Stats { return Stats{c.hits.Load(), c.misses.Load()} }

// Close frees the cache. After Close, every Get calls its Loader.
func (c *Cache[V]) Close() {
	c.closing.Lock()
	defer c.closing.Unlock()
	c.successes.Close()
	c.refusals.Close()
}

func (c *Cache[V]) digest(key string) string {
	mac, _ := c.macs.Get().(hash.Hash)
	defer c.macs.Put(mac)
	mac.Reset()
	mac.Write([]byte(key))
	return string(mac.Sum(nil))
}

func (c *Cache[V]) cached(digest string) (*entry[V], bool) {
	c.closing.RLock()
	defer c.closing.RUnlock()
	found, ok := c.successes.Get(digest)
	if !ok {
		found, ok = c.refusals.Get(digest)
	}
	return found, ok && found.digest == digest && time.Now().Before(found.Expires)
}

func (c *Cache[V]) load(ctx context.Context, digest string, load Loader[V]) (answer Answer[V], err error) {
	// Recover here. singleflight would panic again in a new goroutine, which would crash the process.
	defer func() {
		if cause := recover(); cause != nil {
			answer, err = Answer[V]{}, fmt.Errorf("panic while loading: %v", cause)
		}
	}()
	// Ignore the first caller's cancellation: other callers may still be waiting for this load.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.loadTimeout)
	defer cancel()
	if answer, err = load(ctx); err != nil {
		return Answer[V]{}, err
	}
	c.put(digest, answer)
	return answer, nil
}

func (c *Cache[V]) put(digest string, answer Answer[V]) {
	store, other := c.successes, c.refusals
	if answer.Refusal {
		store, other = other, store
	}
	c.closing.RLock()
	defer c.closing.RUnlock()
	// A refresh may have turned a success into a refusal, or the reverse. Remove the old answer.
	if _, ok := other.Get(digest); ok {
		other.Del(digest)
	}
	// ristretto reads a zero TTL as "forever".
	ttl := time.Until(answer.Expires)
	if ttl <= 0 {
		return
	}
	cached := &entry[V]{digest: digest, Answer: answer}
	var evicted []string
	if answer.Payer != "" && c.shares.limit > 0 {
		cached.charge = &charge{payer: answer.Payer, digest: digest, size: answer.Size}
		evicted = c.shares.add(cached.charge)
	}
	if !store.SetWithTTL(digest, cached, 1, ttl) {
		c.shares.refund(cached.charge) // ristretto does not call OnExit for an entry that it dropped here
	}
	for _, oldest := range evicted {
		store.Del(oldest)
		other.Del(oldest)
	}
	// SetWithTTL is asynchronous. Wait for it, or the next request would miss the cache.
	store.Wait()
}
