package hostclaims

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tenantgate/tenantgate/admission/hosts"
	"github.com/tenantgate/tenantgate/internal/kube"
)

func TestLaggingIndexDoesNotDecide(t *testing.T) {
	inFakeCluster(t, func(_ *testing.T, c *fakeCluster) {
		fast, slow := c.newReplica(), c.newReplica()
		first := fast.expect(nil, c.claimFor("acme", "a.io"))
		slow.expect(errTaken, c.claimFor("globex", "a.io"))
		c.store(first, true)
		fast.catchUp()
		fast.expect(nil, c.claimFor("acme", "b.io")) // this write drops the first claim
		slow.expect(errBehind, c.claimFor("globex", "a.io"))
		time.AfterFunc(time.Second, func() { slow.catchUp() })
		slow.expect(errTaken, c.claimFor("globex", "a.io"))
	})
}

func TestUnreadResourceMakesClaimsBusy(t *testing.T) {
	inFakeCluster(t, func(_ *testing.T, c *fakeCluster) {
		r := c.newReplica()
		r.index.fail(routes)
		r.expect(errBehind, c.claimFor("acme", "a.io"))
		r.index.replace(routes, nil, 0)
		r.expect(nil, c.claimFor("acme", "a.io"))
		r.index = newIndex()
		r.expect(errBehind, c.claimFor("acme", "a.io"))
	})
}

func TestVersionOfAListIsNotDemandedOfOthers(t *testing.T) {
	inFakeCluster(t, func(_ *testing.T, c *fakeCluster) {
		early, late := c.newReplica(), c.newReplica()
		late.index.replace(ingresses, nil, 1000)
		late.expect(nil, c.claimFor("acme", "a.io"))
		early.expect(nil, c.claimFor("acme", "b.io"))
	})
}

func TestHostIsFreeAfterDeletion(t *testing.T) {
	inFakeCluster(t, func(_ *testing.T, c *fakeCluster) {
		r := c.newReplica()
		first := r.expect(nil, c.claimFor("acme", "a.io"))
		c.store(first, true)
		c.store(first, false)
		r.catchUp()
		r.expect(nil, c.claimFor("globex", "a.io"))
	})
}

func TestClaimOfAnUpdateLastsUntilANewerVersion(t *testing.T) {
	inFakeCluster(t, func(_ *testing.T, c *fakeCluster) {
		r, old := c.newReplica(), c.claimFor("acme", "a.io")
		c.store(old, true)
		r.catchUp()
		update := old
		update.Hosts, update.Base = []string{"b.io"}, 1
		r.expect(nil, update)
		r.expect(errTaken, c.claimFor("globex", "b.io"))
		c.store(old, true) // another write comes first
		r.catchUp()
		r.expect(nil, c.claimFor("globex", "b.io"))
	})
}

func TestConflictIsDecidedAgain(t *testing.T) {
	inFakeCluster(t, func(_ *testing.T, c *fakeCluster) {
		loser, winner := c.newReplica(), c.newReplica()
		c.beforeWrite = func() error {
			c.beforeWrite = nil
			winner.expect(nil, c.claimFor("globex", "*.x.io"))
			return nil
		}
		loser.expect(errTaken, c.claimFor("acme", "a.x.io"))
		broken := errors.New("broken")
		c.beforeWrite = func() error { return broken }
		loser.expect(broken, c.claimFor("acme", "a.io"))
		c.beforeWrite = func() error { time.Sleep(time.Second / 3); return kube.ErrConflict }
		loser.expect(hosts.ErrBusy, c.claimFor("acme", "a.io"))
	})
}

func TestRequestsAreBatchedAndDryRunsWriteNothing(t *testing.T) {
	inFakeCluster(t, func(t *testing.T, c *fakeCluster) {
		r := c.newReplica()
		if err := r.Claim(t.Context(), c.claimFor("globex", "a.io"), true); err != nil || c.writes != 0 {
			t.Fatalf("the dry run got %v, and made %d writes", err, c.writes)
		}
		var claims sync.WaitGroup
		for range 50 {
			claims.Go(func() { r.expect(nil, c.claimFor("acme", "a.io")) })
		}
		if claims.Wait(); c.writes > 2 {
			t.Errorf("50 claims made %d writes", c.writes)
		}
		if r.Claim(t.Context(), c.claimFor("globex", "a.io"), true) == nil {
			t.Error("a dry run got a taken host")
		}
	})
}

func TestLimitsOfTheRecord(t *testing.T) {
	inFakeCluster(t, func(t *testing.T, c *fakeCluster) {
		r := c.newReplica()
		full := func(tenant string) hosts.Claim {
			names := make([]string, maxPendingHosts)
			for i := range names {
				names[i] = fmt.Sprintf("%d.%s.%s.io", i, strings.Repeat("x", 230), tenant)
			}
			return c.claimFor(tenant, names...)
		}
		first := r.expect(nil, full("acme"))
		r.expect(errTenantFull, c.claimFor("acme", "a.io"))
		r.expect(nil, c.claimFor("globex", "b.io"))
		c.store(first, true)
		r.catchUp()
		r.expect(nil, c.claimFor("acme", "a.io"))

		var err error
		for i := 0; err == nil && i < 30; i++ {
			err = r.Claim(t.Context(), full(fmt.Sprint("t", i)), false)
		}
		if !errors.Is(err, errRecordFull) || len(c.content) > maxRecordSize {
			t.Errorf("got %v with a record of %d bytes", err, len(c.content))
		}
	})
}

// Writes are slow, some are lost, and each watch lags by itself. No two tenants may ever have overlapping hosts.
func TestRaceOfReplicas(t *testing.T) {
	var granted atomic.Int64
	for seed := range uint64(10) {
		inFakeCluster(t, func(t *testing.T, c *fakeCluster) {
			const length = 2 * time.Minute
			var running sync.WaitGroup
			streams, end := uint64(0), time.Now().Add(length)
			repeat := func(step func(random *rand.Rand, nap func(millis int))) {
				streams++
				random := rand.New(rand.NewPCG(seed, streams))
				running.Go(func() {
					for time.Now().Before(end) {
						step(random, func(millis int) { time.Sleep(time.Duration(random.IntN(millis * 1e6))) })
					}
				})
			}
			c.beforeWrite = func() error { time.Sleep(30 * time.Millisecond); return nil }
			replicas := []*replica{c.newReplica(), c.newReplica(), c.newReplica()}
			running.Go(func() { replicas[0].sweepFor(length) })
			for _, r := range replicas {
				repeat(func(_ *rand.Rand, nap func(int)) { nap(1500); r.catchUp(ingresses) })
				repeat(func(_ *rand.Rand, nap func(int)) { nap(1500); r.catchUp(routes) })
			}
			for i := range 12 {
				repeat(func(random *rand.Rand, nap func(int)) {
					nap(300)
					w := c.claimFor([]string{"acme", "globex"}[i%2], randomHost(random, "a", "b", "c"))
					w.Resource = hosts.Resources()[random.IntN(2)]
					if replicas[random.IntN(3)].Claim(t.Context(), w, false) != nil || random.IntN(50) == 0 {
						return
					}
					nap(500)
					c.store(w, true)
					granted.Add(1)
					if other := c.rivalOf(w); other != nil {
						t.Errorf("seed %d: %+v overlaps %+v", seed, w, other)
					}
					nap(3000)
					c.store(w, false)
				})
			}
			running.Wait()
		})
	}
	if granted.Load() < 1000 {
		t.Errorf("only %d claims were granted", granted.Load())
	}
}

func (c *fakeCluster) rivalOf(w hosts.Claim) *object {
	c.state.Lock()
	defer c.state.Unlock()
	for _, o := range c.objects {
		if o.namespace != w.Namespace && overlap(o.hosts[0], w.Hosts[0]) {
			return o
		}
	}
	return nil
}
