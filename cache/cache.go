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

// Options size a Cache.
type Options struct {
	// Size is the number of successes kept, and also the number of refusals.
	Size int64
	// LoadTimeout bounds one call of a Loader.
	LoadTimeout time.Duration
	// Share, if set, is the total Size of the answers that one Payer can have in the cache.
	Share int64
}

// Answer is an upstream's definite word on a key.
type Answer[V any] struct {
	Value V
	// Expires ends the answer's life. One that has passed is returned but not kept.
	Expires time.Time
	// Refresh, if set, is when a Get starts to load the next answer in the
	// background, so that a key in use is never waited for.
	Refresh time.Time
	// Refusal marks a "no". Refusals are kept apart, so that a flood of junk
	// keys cannot evict successes.
	Refusal bool
	// Payer, if set, is charged Size for as long as the answer is kept.
	Payer string
	Size  int64
}

// Loader asks the upstream. Its error means "could not ask", and is never kept.
type Loader[V any] func(context.Context) (Answer[V], error)

// Cache is safe for concurrent use. It may forget any answer early, so it must
// not be the only record of a revocation.
type Cache[V any] struct {
	macs         sync.Pool
	loadTimeout  time.Duration
	flights      singleflight.Group
	hits, misses atomic.Uint64
	shares       *shares

	// ristretto may panic when it is closed while in use, and loads outlive
	// their requests. Once closed, it ignores every call.
	closing             sync.RWMutex
	successes, refusals *ristretto.Cache[string, *entry[V]]
}

// ristretto keeps only weak hashes of its keys, so an entry carries its own.
type entry[V any] struct {
	digest string
	Answer[V]
	charge *charge
	// refreshed is when the last refresh began, in Unix nanoseconds.
	refreshed atomic.Int64
}

// refreshGap keeps a busy key from retrying a failed refresh with every Get.
const refreshGap = time.Second

func (e *entry[V]) due() bool { return !e.Refresh.IsZero() && !time.Now().Before(e.Refresh) }

func (e *entry[V]) mayRefresh() bool {
	last, now := e.refreshed.Load(), time.Now().UnixNano()
	return time.Duration(now-last) >= refreshGap && e.refreshed.CompareAndSwap(last, now)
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
		IgnoreInternalCost: true, // or a cost of 1 counts as about 57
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
	config.NumCounters = options.Size // refusals expire too soon for their history to be worth memory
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

// Get returns the kept value for key, or else that of one call of load, shared
// with all who ask meanwhile. The key may be a secret: only its HMAC is kept.
func (c *Cache[V]) Get(ctx context.Context, key string, load Loader[V]) (V, error) {
	digest := c.digest(key)
	if found, ok := c.kept(digest); ok {
		c.hits.Add(1)
		if found.due() && found.mayRefresh() {
			c.fly(ctx, digest, load)
		}
		return found.Value, nil
	}
	c.misses.Add(1)
	select {
	case result := <-c.fly(ctx, digest, load):
		answer, _ := result.Val.(Answer[V])
		return answer.Value, result.Err
	case <-ctx.Done():
		var none V
		return none, ctx.Err()
	}
}

func (c *Cache[V]) fly(ctx context.Context, digest string, load Loader[V]) <-chan singleflight.Result {
	return c.flights.DoChan(digest, func() (any, error) {
		// Another flight may have landed since the caller looked.
		if found, ok := c.kept(digest); ok && !found.due() {
			return found.Answer, nil
		}
		return c.load(ctx, digest, load)
	})
}

// Stats count the calls of Get.
type Stats struct{ Hits, Misses uint64 }

// Stats returns the counts so far.
func (c *Cache[V]) Stats() Stats { return Stats{c.hits.Load(), c.misses.Load()} }

// Close frees the cache. Later calls of Get load every time.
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

func (c *Cache[V]) kept(digest string) (*entry[V], bool) {
	c.closing.RLock()
	defer c.closing.RUnlock()
	found, ok := c.successes.Get(digest)
	if !ok {
		found, ok = c.refusals.Get(digest)
	}
	return found, ok && found.digest == digest && time.Now().Before(found.Expires)
}

func (c *Cache[V]) load(ctx context.Context, digest string, load Loader[V]) (answer Answer[V], err error) {
	// singleflight would raise a panic again where nobody can recover it.
	defer func() {
		if cause := recover(); cause != nil {
			answer, err = Answer[V]{}, fmt.Errorf("panic while loading: %v", cause)
		}
	}()
	// The first caller may leave while others still wait.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.loadTimeout)
	defer cancel()
	if answer, err = load(ctx); err != nil {
		return Answer[V]{}, err
	}
	c.keep(digest, answer)
	return answer, nil
}

func (c *Cache[V]) keep(digest string, answer Answer[V]) {
	store, other := c.successes, c.refusals
	if answer.Refusal {
		store, other = other, store
	}
	c.closing.RLock()
	defer c.closing.RUnlock()
	// A refresh may have turned a yes into a no.
	if _, ok := other.Get(digest); ok {
		other.Del(digest)
	}
	// ristretto reads a zero TTL as "forever".
	ttl := time.Until(answer.Expires)
	if ttl <= 0 {
		return
	}
	kept := &entry[V]{digest: digest, Answer: answer}
	var evicted []string
	if answer.Payer != "" && c.shares.limit > 0 {
		kept.charge = &charge{payer: answer.Payer, digest: digest, size: answer.Size}
		evicted = c.shares.add(kept.charge)
	}
	if !store.SetWithTTL(digest, kept, 1, ttl) {
		c.shares.refund(kept.charge) // ristretto calls OnExit only for what it has taken
	}
	for _, oldest := range evicted {
		store.Del(oldest)
		other.Del(oldest)
	}
	// Set is asynchronous: without this, the next request would miss.
	store.Wait()
}
