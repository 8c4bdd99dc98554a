package cache_test

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tenantgate/tenantgate/cache"
)

// upstream counts its calls, and answers with the count.
type upstream struct {
	calls   atomic.Int64
	ttl     time.Duration
	refresh time.Duration
	refusal bool
	err     error
}

func (u *upstream) load(ctx context.Context) (cache.Answer[int64], error) {
	call := u.calls.Add(1)
	time.Sleep(time.Millisecond)
	answer := cache.Answer[int64]{Value: call, Expires: time.Now().Add(u.ttl), Refusal: u.refusal}
	if u.refresh > 0 {
		answer.Refresh = time.Now().Add(u.refresh)
	}
	return answer, errors.Join(u.err, ctx.Err())
}

// inBubble runs a test on a fake clock, and fails it if a goroutine is left.
func inBubble(t *testing.T, test func(*testing.T, *cache.Cache[int64])) {
	synctest.Test(t, func(t *testing.T) {
		c, err := cache.New[int64](cache.Options{Size: 100, LoadTimeout: time.Second})
		if err != nil {
			t.Fatal(err)
		}
		defer c.Close()
		test(t, c)
	})
}

func expect(t *testing.T, c *cache.Cache[int64], key string, u *upstream, want int64) {
	t.Helper()
	if got, err := c.Get(t.Context(), key, u.load); got != want || err != nil {
		t.Errorf("Get(%q) = %d, %v; want %d", key, got, err, want)
	}
}

func TestConcurrentGetsShareOneLoad(t *testing.T) {
	inBubble(t, func(t *testing.T, c *cache.Cache[int64]) {
		u := &upstream{ttl: time.Minute}
		var gets sync.WaitGroup
		for range 500 {
			gets.Go(func() { expect(t, c, "k", u, 1) })
		}
		gets.Wait()
		expect(t, c, "k", u, 1)
		expect(t, c, "other", u, 2)
	})
}

func TestAnswersExpire(t *testing.T) {
	for _, refusal := range []bool{false, true} {
		inBubble(t, func(t *testing.T, c *cache.Cache[int64]) {
			u := &upstream{ttl: time.Second, refusal: refusal}
			expect(t, c, "k", u, 1)
			time.Sleep(time.Second - 1)
			expect(t, c, "k", u, 1)
			time.Sleep(time.Nanosecond)
			expect(t, c, "k", u, 2)
			expect(t, c, "k", u, 2)

			u.ttl = 0
			expect(t, c, "now", u, 3)
			expect(t, c, "now", u, 4)
		})
	}
}

func TestOutagesAndPanicsAreNotKept(t *testing.T) {
	inBubble(t, func(t *testing.T, c *cache.Cache[int64]) {
		u := &upstream{ttl: time.Minute, err: errors.New("down")}
		if got, err := c.Get(t.Context(), "k", u.load); got != 0 || !errors.Is(err, u.err) {
			t.Errorf("got %d, %v", got, err)
		}
		if _, err := c.Get(t.Context(), "k",
			func(context.Context) (cache.Answer[int64], error) { panic("bug") }); err == nil {
			t.Error("a panic gave no error")
		}
		u.err = nil
		expect(t, c, "k", u, 2)
	})
}

func TestRefusalsDoNotEvictSuccesses(t *testing.T) {
	inBubble(t, func(t *testing.T, c *cache.Cache[int64]) {
		good, junk := &upstream{ttl: time.Hour}, &upstream{ttl: time.Hour, refusal: true}
		for i := range 100 {
			expect(t, c, "good"+strconv.Itoa(i), good, int64(i+1))
		}
		for i := range 2000 {
			expect(t, c, strconv.Itoa(i), junk, int64(i+1))
		}
		for i := range 100 {
			expect(t, c, "good"+strconv.Itoa(i), good, int64(i+1))
		}
	})
}

func TestLoadOutlivesItsFirstCaller(t *testing.T) {
	inBubble(t, func(t *testing.T, c *cache.Cache[int64]) {
		u := &upstream{ttl: time.Minute}
		ctx, cancel := context.WithTimeout(t.Context(), time.Microsecond)
		defer cancel()
		if _, err := c.Get(ctx, "k", u.load); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		expect(t, c, "k", u, 1)
	})
}

func TestClosedCacheStillLoads(t *testing.T) {
	inBubble(t, func(t *testing.T, c *cache.Cache[int64]) {
		c.Close()
		u := &upstream{ttl: time.Minute}
		expect(t, c, "k", u, 1)
		expect(t, c, "k", u, 2)
	})
}

func TestKeyInUseIsRefreshedAhead(t *testing.T) {
	inBubble(t, func(t *testing.T, c *cache.Cache[int64]) {
		u := &upstream{ttl: time.Minute, refresh: 50 * time.Second}
		useFor := func(seconds int, want int64) {
			t.Helper()
			for range seconds * 10 {
				expect(t, c, "k", u, want)
				time.Sleep(100 * time.Millisecond)
			}
		}
		useFor(50, 1)
		expect(t, c, "k", u, 1) // starts the refresh, and does not wait for it
		time.Sleep(time.Second)
		expect(t, c, "k", u, 2)

		time.Sleep(50 * time.Second)
		synctest.Wait()
		u.err = errors.New("down")
		useFor(5, 2)
		synctest.Wait()
		if calls := u.calls.Load(); calls != 2+5 {
			t.Errorf("%d calls, want one retry a second", calls)
		}
		u.err, u.refusal = nil, true
		expect(t, c, "k", u, 2)
		time.Sleep(time.Second)
		expect(t, c, "k", u, 8)
	})
}
