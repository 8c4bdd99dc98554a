package upstream

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	// A single failure may be caused by one bad request. Several in a row mean that the upstream is down.
	failuresBeforePause = 3
	firstPause          = 500 * time.Millisecond
	maxPause            = 15 * time.Second
)

// Backoff fails calls immediately while an upstream is overloaded or down. That avoids adding to its load, and keeps
// reviews from waiting for it. The zero value is ready to use.
type Backoff struct {
	mu       sync.Mutex
	failures int
	pause    time.Duration
	until    time.Time
	cause    error
}

// Do runs call unless calls are paused.
func (b *Backoff) Do(call func() error) error {
	if err := b.checkPaused(); err != nil {
		return err
	}
	err := call()
	b.record(err)
	return err
}

func (b *Backoff) checkPaused() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if time.Now().Before(b.until) {
		return Errorf("backing off after: %w", b.cause)
	}
	return nil
}

func (b *Backoff) record(err error) {
	status, _ := errors.AsType[*StatusError](err)
	overloaded := Status(err) == http.StatusTooManyRequests

	b.mu.Lock()
	defer b.mu.Unlock()
	switch now := time.Now(); {
	case now.Before(b.until): // this call started before the pause, so ignore its result
	case !isDown(err):
		b.failures, b.pause = 0, 0
	case !overloaded && b.failures+1 < failuresBeforePause:
		b.failures++
	default:
		b.pause = min(max(2*b.pause, firstPause), maxPause)
		pause := b.pause - rand.N(b.pause/4) //nolint:gosec // jitter, so that replicas do not retry together
		if status != nil {
			pause = min(max(pause, status.retryAfter), maxPause)
		}
		b.until, b.cause = now.Add(pause), safeCause(err)
	}
}

func isDown(err error) bool {
	_, unreachable := errors.AsType[*net.OpError](err)
	status := Status(err)
	return unreachable || errors.Is(err, context.DeadlineExceeded) || status == http.StatusTooManyRequests ||
		status >= http.StatusInternalServerError
}
