package ledger

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tenantgate/tenantgate/admission/quota"
)

// withLeader runs a test on a fake clock, in a cluster whose leader has counted acme's usage.
func withLeader(t *testing.T, test func(t *testing.T, c *fakeCluster, leader *replica)) {
	synctest.Test(t, func(t *testing.T) {
		c := newFakeCluster(t)
		leader := c.newReplica()
		leader.lead()
		c.wantLedger(0, 0)
		test(t, c, leader)
	})
}

func TestReplicasThatConflictAdmitExactlyTheQuota(t *testing.T) {
	withLeader(t, func(t *testing.T, c *fakeCluster, _ *replica) {
		var admitted atomic.Int64
		var requests sync.WaitGroup
		for i := range 5 {
			r := c.newReplica()
			for j := range 4 {
				requests.Go(func() {
					if err := r.reserve(fmt.Sprintf("pod-%d-%d", i, j)); err == nil {
						admitted.Add(1)
					} else if !isExceeded(err) {
						t.Errorf("got %v, want the quota to be exceeded", err)
					}
				})
			}
		}
		requests.Wait()
		c.locked(func() {
			if admitted.Load() != podLimit || c.conflicts == 0 {
				t.Errorf("admitted %d pods after %d conflicts", admitted.Load(), c.conflicts)
			}
		})
		c.wantLedger(0, podLimit)
	})
}

func TestConcurrentRequestsShareAWrite(t *testing.T) {
	withLeader(t, func(t *testing.T, c *fakeCluster, _ *replica) {
		r := c.newReplica()
		var requests sync.WaitGroup
		for _, name := range []string{"a", "b", "c"} {
			requests.Go(func() { _ = r.reserve(name) }) // wantLedger checks the outcome
		}
		requests.Wait()
		c.wantLedger(0, 3)
		if r.Writes() > 2 {
			t.Errorf("three requests took %d writes", r.Writes())
		}
	})
}

func TestDryRunIsCheckedButReservesNothing(t *testing.T) {
	withLeader(t, func(t *testing.T, c *fakeCluster, r *replica) {
		if err := r.reserveOrTry("a", true); err != nil {
			t.Fatal(err)
		}
		c.wantLedger(0, 0)
		r.mustReserve("a", "b", "c")
		if err := r.reserveOrTry("d", true); !isExceeded(err) {
			t.Errorf("got %v, want the quota to be exceeded", err)
		}
	})
}

func TestNothingIsAdmittedBeforeTheFirstCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newFakeCluster(t)
		r := c.newReplica()
		if err := r.reserve("a"); !errors.Is(err, quota.ErrUnsettled) {
			t.Fatalf("without a leader: got %v, want ErrUnsettled", err)
		}
		result := make(chan error)
		go func() { result <- r.reserve("a") }()
		c.newReplica().lead()
		if err := <-result; err != nil {
			t.Errorf("a request that arrived just before the first count: %v", err)
		}
	})
}

func TestRequestIsRefusedIfItsReservationCannotBeStored(t *testing.T) {
	withLeader(t, func(t *testing.T, c *fakeCluster, r *replica) {
		refusal := errors.New("exceeded quota: configmaps")
		c.locked(func() { c.writeErr = refusal })
		if err := r.reserve("a"); !errors.Is(err, refusal) {
			t.Errorf("got %v, want %v", err, refusal)
		}
		c.createPod("unreserved")
		advance(time.Second)
		c.wantReason("LedgerNotWritten")

		c.locked(func() { c.writeErr = nil })
		advance(3 * time.Second)
		c.wantReason("")
		c.wantLedger(1, 0)
	})
}

func TestCreatingAnExistingObjectAtTheLimitSaysThatItExists(t *testing.T) {
	withLeader(t, func(t *testing.T, c *fakeCluster, r *replica) {
		for _, name := range []string{"a", "b", "c"} {
			c.createPod(name)
		}
		advance(time.Second)
		if err := r.reserve("a"); !errors.Is(err, quota.ErrExists) {
			t.Errorf("got %v, want ErrExists", err)
		}
	})
}
