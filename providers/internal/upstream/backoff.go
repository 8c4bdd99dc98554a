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
	// One failure may be one bad request; several in a row are the upstream's.
	failuresBeforePause = 3
	firstPause          = 500 * time.Millisecond
	maxPause            = 15 * time.Second
)

// Backoff fails calls at once while an upstream is overloaded or down, so that
// we neither add to its load nor hold reviews. Its zero value is ready.
type Backoff struct {
	mu       sync.Mutex
	failures int
	pause    time.Duration
	until    time.Time
	cause    error
}

// Do runs call unless calls are paused.
func (b *Backoff) Do(call func() error) error {
	if err := b.admit(); err != nil {
		return err
	}
	err := call()
	b.record(err)
	return err
}

func (b *Backoff) admit() error {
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
	case now.Before(b.until): // a call from before the pause
	case !isDown(err):
		b.failures, b.pause = 0, 0
	case !overloaded && b.failures+1 < failuresBeforePause:
		b.failures++
	default:
		b.pause = min(max(2*b.pause, firstPause), maxPause)
		pause := b.pause - rand.N(b.pause/4) //nolint:gosec // only keeps replicas out of step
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
