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
	// Concurrency is low because requests that queue at the upstream would delay all other calls too.
	newTokensAtOnce = 4
	maxWait         = 2 * time.Second
	knownTokens     = 50_000
)

// Throttle limits how many upstream calls an unauthenticated client can cause. A token that was valid before skips the
// limit and uses a separate backoff. A flood of invalid tokens therefore cannot lock out users who are signed in.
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

// Do calls validate for a token. It fails if the token is new and would have to wait longer than maxWait.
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
	// The token stays known if the upstream was down. After any other error it counts as new again.
	if !isDown(err) {
		t.known.Remove(hash)
	}
	return providers.Identity{}, err
}
