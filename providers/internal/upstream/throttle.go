package upstream

import (
	"context"
	"crypto/sha256"
	"errors"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
	"k8s.io/utils/lru"

	"github.com/tenantgate/tenantgate/providers"
)

const (
	newTokensPerSecond = 25
	newTokenBurst      = 100
	// A queue at the upstream would hold up every other call too.
	newTokensAtOnce = 4
	maxWait         = 2 * time.Second
	knownTokens     = 50_000
)

// Throttle bounds what anybody, with no credential at all, can make us ask of
// an upstream. Tokens that have been good before skip the queue and have a
// backoff of their own, so junk cannot lock out those who are signed in.
type Throttle struct {
	limiter          *rate.Limiter
	slots            *semaphore.Weighted
	known            *lru.Cache
	forNew, forKnown Backoff
}

// NewThrottle returns a throttle that knows no token.
func NewThrottle() *Throttle {
	return &Throttle{
		limiter: rate.NewLimiter(newTokensPerSecond, newTokenBurst), slots: semaphore.NewWeighted(newTokensAtOnce),
		known: lru.New(knownTokens),
	}
}

// Do runs validate for a token, if its turn comes soon enough.
func (t *Throttle) Do(
	ctx context.Context, token string, validate func() (providers.Identity, error),
) (providers.Identity, error) {
	hash, backoff := sha256.Sum256([]byte(token)), &t.forKnown
	if _, known := t.known.Get(hash); !known {
		backoff = &t.forNew
		ctx, cancel := context.WithTimeout(ctx, maxWait)
		defer cancel()
		if t.limiter.Wait(ctx) != nil || t.slots.Acquire(ctx, 1) != nil {
			return providers.Identity{},
				errors.New("too many new tokens are waiting to be validated: try again shortly")
		}
		defer t.slots.Release(1)
	}
	var identity providers.Identity
	err := backoff.Do(func() (err error) {
		identity, err = validate()
		return err
	})
	if err == nil {
		t.known.Add(hash, nil)
		return identity, nil
	}
	// Only an upstream that is down leaves a token its place.
	if !isDown(err) {
		t.known.Remove(hash)
	}
	return providers.Identity{}, err
}
