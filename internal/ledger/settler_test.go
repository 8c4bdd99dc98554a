package ledger

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/internal/state"
)

func TestReservationBecomesUsageAndDeletionFreesIt(t *testing.T) {
	withLeader(t, func(t *testing.T, c *fakeCluster, leader *replica) {
		follower := c.newReplica()
		follower.mustReserve("a", "b", "c")
		c.wantLedger(0, 3)
		c.createPod("a")
		c.createPod("b")
		advance(time.Second)
		c.wantLedger(2, 1)
		follower.wantFull()
		if used := leader.Usage()["acme"].Used; used.Pods().Value() != 2 || follower.Usage() != nil {
			t.Errorf("the leader reports %v, and the follower %v", used, follower.Usage())
		}

		c.deletePod("a")
		advance(time.Second)
		c.wantLedger(1, 1)
		follower.mustReserve("d")
	})
}

func TestShortLivedObjectFreesItsReservationAtOnce(t *testing.T) {
	withLeader(t, func(_ *testing.T, c *fakeCluster, leader *replica) {
		leader.mustReserve("a")
		c.createPod("a")
		c.deletePod("a")
		advance(time.Second)
		c.wantLedger(0, 0)
	})
}

func TestReservationOfAFailedWriteExpires(t *testing.T) {
	withLeader(t, func(_ *testing.T, c *fakeCluster, _ *replica) {
		c.newReplica().mustReserve("a")
		advance(requestDeadline - time.Second)
		c.wantLedger(0, 1)
		advance(5 * time.Second)
		c.wantLedger(0, 0)
	})
}

func TestReservationDoesNotExpireWhileItsObjectMayExist(t *testing.T) {
	for name, setUp := range map[string]func(*fakeCluster, *replica){
		"the watch lags": func(c *fakeCluster, leader *replica) {
			leader.lagging.Store(true)
			c.createPod("a")
		},
		"the object cannot be read": func(c *fakeCluster, _ *replica) {
			c.locked(func() { c.fetchErr = errors.New("timeout") })
		},
	} {
		t.Run(name, func(t *testing.T) {
			withLeader(t, func(_ *testing.T, c *fakeCluster, leader *replica) {
				leader.mustReserve("a")
				setUp(c, leader)
				advance(2 * requestDeadline)
				c.wantLedger(0, 1)
			})
		})
	}
}

func TestNewLeaderRestartsTheDeadlineOfEachReservation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newFakeCluster(t)
		first, second := c.newReplica(), c.newReplica()
		resign := first.lead()
		first.mustReserve("created", "failed")
		advance(requestDeadline - 5*time.Second)
		resign()
		if first.Usage() != nil {
			t.Error("the former leader still reports usage")
		}

		c.createPod("created")
		second.lead()
		advance(requestDeadline - 5*time.Second)
		c.wantLedger(1, 1)
		advance(10 * time.Second)
		c.wantLedger(1, 0)
	})
}

func TestLaggingLeaderDoesNotUndoItsPredecessorsCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newFakeCluster(t)
		first, second := c.newReplica(), c.newReplica()
		resign := first.lead()
		second.lagging.Store(true)
		second.lead()
		first.mustReserve("a", "b", "c")
		for _, name := range []string{"a", "b", "c"} {
			c.createPod(name)
		}
		advance(time.Second)
		resign()
		// The second leader has seen no pod. It must wait, and then list again.
		for range 3 * maxLag / watchLatency {
			c.wantLedger(3, 0)
			advance(watchLatency)
		}
		second.wantFull()
		if used := second.Usage()["acme"].Used; used.Pods().Value() != 3 {
			t.Errorf("the second leader counts %v", used)
		}
	})
}

func TestResourceThatCannotBeListedIsRefusedAndReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newFakeCluster(t)
		c.listErr = errors.New("forbidden")
		leader := c.newReplica()
		leader.lead()
		c.wantReason("CannotCount")
		if err := leader.reserve("a"); !errors.Is(err, quota.ErrUnsettled) {
			t.Errorf("got %v, want ErrUnsettled", err)
		}

		c.locked(func() { c.listErr = nil })
		advance(time.Second)
		c.wantReason("")
		leader.mustReserve("a")
	})
}

func TestLedgerThatIsCorruptedInUseIsRebuiltAfterItsWritesEnd(t *testing.T) {
	withLeader(t, func(t *testing.T, c *fakeCluster, leader *replica) {
		leader.mustReserve("slow")
		advance(time.Second)
		c.locked(func() {
			ledger := c.configMaps["quota-acme"]
			ledger.Data[formatKey], ledger.ResourceVersion = "{oops", c.nextVersion()
		})
		advance(writeDeadline - 5*time.Second)
		c.wantReason("LedgerGarbled")
		if err := leader.reserve("a"); !errors.Is(err, quota.ErrUnsettled) {
			t.Errorf("got %v, want ErrUnsettled", err)
		}

		c.createPod("slow")
		advance(10 * time.Second)
		c.wantReason("")
		c.wantLedger(1, 0)
	})
}

func TestOnlyTheLedgerOfADeletedTenantIsRemoved(t *testing.T) {
	withLeader(t, func(t *testing.T, c *fakeCluster, leader *replica) {
		notes := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "quota-notes"}}
		if _, err := c.write(notes); err != nil {
			t.Fatal(err)
		}
		c.store.SetFiles(state.Files{})
		advance(time.Second)
		c.locked(func() {
			if len(c.configMaps) != 1 || c.configMaps[notes.Name] == nil || len(leader.Usage()) > 0 {
				t.Errorf("got the ConfigMaps %v and the usage %v", c.configMaps, leader.Usage())
			}
		})
	})
}
