package upstream

import (
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tenantgate/tenantgate/providers"
)

func TestBackoff(t *testing.T) {
	for name, c := range map[string]struct {
		err              error
		wantMin, wantMax int
	}{
		"refusals":    {&StatusError{Code: 404}, 600, 600},
		"5xx":         {Outage("asking", &StatusError{Code: 503}), 9, 13},
		"429":         {&StatusError{Code: 429}, 7, 11},
		"Retry-After": {&StatusError{Code: 429, retryAfter: time.Hour}, 4, 4},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var b Backoff
				calls := 0
				for range 600 {
					if b.Do(func() error { calls++; return c.err }) == nil {
						t.Fatal("a failure gave no error")
					}
					time.Sleep(100 * time.Millisecond)
				}
				time.Sleep(maxPause)
				if err := b.Do(func() error { return nil }); err != nil || calls < c.wantMin || calls > c.wantMax {
					t.Errorf("%d calls in a minute, want %d to %d; afterwards %v", calls, c.wantMin, c.wantMax, err)
				}
			})
		})
	}
}

func TestJunkIsBoundedAndLocksNobodyOut(t *testing.T) {
	for _, junkErr := range []error{providers.Refuse("no"), &StatusError{Code: 500}} {
		synctest.Test(t, func(t *testing.T) {
			throttle := NewThrottle()
			signedIn := func() {
				if _, err := throttle.Do(t.Context(), "good", func() (providers.Identity, error) {
					return providers.Identity{}, nil
				}); err != nil {
					t.Fatal(err)
				}
			}
			signedIn()
			var calls atomic.Int64
			var flood sync.WaitGroup
			for i := range 10_000 { // over ten seconds
				flood.Go(func() {
					_, _ = throttle.Do(t.Context(), strconv.Itoa(i), func() (providers.Identity, error) {
						calls.Add(1)
						return providers.Identity{}, junkErr
					})
				})
				time.Sleep(time.Millisecond)
				signedIn()
			}
			flood.Wait()
			if got := calls.Load(); got == 0 || got > newTokenBurst+12*newTokensPerSecond {
				t.Errorf("%d junk tokens reached the upstream", got)
			}
		})
	}
}

func TestNewTokensDoNotQueueAtTheUpstream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttle := NewThrottle()
		var inside atomic.Int64
		var flood sync.WaitGroup
		for i := range newTokenBurst {
			flood.Go(func() {
				_, _ = throttle.Do(t.Context(), strconv.Itoa(i), func() (providers.Identity, error) {
					inside.Add(1)
					time.Sleep(time.Minute)
					return providers.Identity{}, nil
				})
			})
		}
		if flood.Wait(); inside.Load() != newTokensAtOnce {
			t.Errorf("%d calls were under way", inside.Load())
		}
	})
}
