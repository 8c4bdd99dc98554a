package hostclaims

import (
	"errors"
	"maps"
	"testing"
	"time"

	"github.com/tenantgate/tenantgate/internal/kube"
)

func TestSweepWritesOnlyForAChange(t *testing.T) {
	inFakeCluster(t, func(t *testing.T, c *fakeCluster) {
		leader := c.newReplica()
		leader.sweepFor(time.Minute)
		c.store(leader.expect(nil, c.claimFor("acme", "a.io")), true)
		leader.catchUp()
		leader.sweepFor(2 * time.Second)
		c.store(c.claimFor("acme", "b.io"), true)
		leader.catchUp()
		leader.sweepFor(3 * time.Minute)
		if rec := c.record(); c.writes != 2 || len(rec.Claims) != 0 || rec.Seen[ingresses.String()] != 1 {
			t.Errorf("got %+v after %d writes", rec, c.writes)
		}
	})
}

func TestClaimsLapse(t *testing.T) {
	inFakeCluster(t, func(_ *testing.T, c *fakeCluster) {
		leader := c.newReplica()
		leader.expect(nil, c.claimFor("acme", "lost.io"))
		c.store(leader.expect(nil, c.claimFor("acme", "stored.io")), true)
		leader.sweepFor(lapseAfter - time.Second)
		leader.sweepFor(lapseAfter - time.Second) // a new leader counts from the start
		c.unreadable = errors.New("broken")
		leader.sweepFor(2 * lapseAfter)
		leader.expect(errTaken, c.claimFor("globex", "lost.io"))

		c.unreadable = nil
		c.beforeWrite = func() error { c.beforeWrite = nil; return kube.ErrConflict }
		leader.sweepFor(lapseAfter + 2*time.Second)
		leader.expect(errBehind, c.claimFor("globex", "stored.io"))
		leader.catchUp()
		leader.expect(errTaken, c.claimFor("globex", "stored.io"))
		leader.expect(nil, c.claimFor("globex", "lost.io"))
	})
}

func TestCorruptRecordIsReset(t *testing.T) {
	for _, content := range []string{"", "{oops", `{"seen":{"x":-1}}`, `{"claims":[{}]}`} {
		inFakeCluster(t, func(_ *testing.T, c *fakeCluster) {
			leader := c.newReplica()
			c.store(leader.expect(nil, c.claimFor("acme", "a.io")), true)
			c.content = content
			leader.sweepFor(lapseAfter - time.Second)
			leader.expect(errCorrupt, c.claimFor("globex", "b.io"))
			leader.sweepFor(lapseAfter + 2*time.Second)
			leader.expect(errBehind, c.claimFor("globex", "a.io"))
			leader.catchUp()
			leader.expect(errTaken, c.claimFor("globex", "a.io"))
			leader.expect(nil, c.claimFor("globex", "b.io"))
		})
	}
}

func TestUnreachableVersionsAreRemoved(t *testing.T) {
	inFakeCluster(t, func(t *testing.T, c *fakeCluster) {
		leader, route := c.newReplica(), c.claimFor("acme", "b.io")
		route.Resource = routes
		c.store(c.claimFor("acme", "a.io"), true)
		c.store(route, true)
		c.store(route, false)
		// Ingresses are ahead of the cluster, and Gateways are not served. For routes, the leader only lags.
		c.writes, c.content = 1, encode(&record{
			Seen: map[string]uint64{ingresses.String(): 1000, gateways.String(): 1, routes.String(): 3},
		})
		leader.sweepFor(2 * time.Second)
		want := map[string]uint64{ingresses.String(): 1, routes.String(): 3}
		if got := c.record().Seen; !maps.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		leader.catchUp()
		leader.expect(nil, c.claimFor("globex", "b.io"))
	})
}
