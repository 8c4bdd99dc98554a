package controller

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// election has one Lease. It records, in order, when each replica starts work, stops work and releases the Lease.
type election struct {
	t   *testing.T
	api *fake.Clientset

	mu     sync.Mutex
	events []string
}

func newElection(t *testing.T) *election { return &election{t: t, api: fake.NewSimpleClientset()} }

func (e *election) record(event string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.events = append(e.events, event)
}

// want checks the events since its last call.
func (e *election) want(events ...string) {
	e.t.Helper()
	e.mu.Lock()
	defer e.mu.Unlock()
	if !slices.Equal(e.events, events) {
		e.t.Fatalf("got events %q, want %q", e.events, events)
	}
	e.events = nil
}

// replica is a candidate, and its connection to the Lease.
type replica struct {
	resourcelock.Interface
	election *election
	offline  atomic.Bool
	shutDown context.CancelFunc
	// failure makes the work return an error.
	failure chan error
}

var errOffline = errors.New("the API server is unreachable")

func (r *replica) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	if r.offline.Load() {
		return nil, nil, errOffline
	}
	return r.Interface.Get(ctx)
}

func (r *replica) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	if r.offline.Load() {
		return errOffline
	}
	if record.HolderIdentity == "" {
		r.election.record(r.Identity() + " releases")
	}
	return r.Interface.Update(ctx, record)
}

// join starts a replica whose work takes stopTime to return after it is cancelled.
func (e *election) join(name string, stopTime time.Duration) *replica {
	ctx, cancel := context.WithCancel(e.t.Context())
	r := &replica{election: e, shutDown: cancel, failure: make(chan error), Interface: &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: "system", Name: "leader"},
		Client:     e.api.CoordinationV1(),
		LockConfig: resourcelock.ResourceLockConfig{Identity: name},
	}}
	lead := func(ctx context.Context) error {
		e.record(name + " starts")
		defer e.record(name + " stops")
		select {
		case err := <-r.failure:
			return err
		case <-ctx.Done():
			time.Sleep(stopTime)
			return nil
		}
	}
	var running sync.WaitGroup
	running.Go(func() {
		if err := (candidate{lock: r, log: slog.New(slog.DiscardHandler), lead: lead}).run(ctx); err != nil {
			e.t.Errorf("replica %s: %v", name, err)
		}
	})
	e.t.Cleanup(running.Wait)
	synctest.Wait()
	return r
}

// advance moves the fake clock, and waits until all goroutines are idle.
func advance(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestLeaseIsHeldUntilTheWorkHasStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const stopTime = 4 * leaseDuration
		e := newElection(t)
		a := e.join("a", stopTime)
		e.join("b", 0)
		e.want("a starts")

		a.shutDown()
		advance(stopTime - time.Second)
		e.want()
		advance(time.Second + 3*retryPeriod) // too short for the Lease to expire
		e.want("a stops", "a releases", "b starts")
	})
}

func TestLeaderThatCannotRenewStopsBeforeAnotherStarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newElection(t)
		a, b := e.join("a", 0), e.join("b", 0)
		a.offline.Store(true)
		advance(2 * leaseDuration)
		e.want("a starts", "a stops", "b starts")

		a.offline.Store(false)
		b.shutDown()
		advance(3 * retryPeriod)
		e.want("b stops", "b releases", "a starts")
	})
}

func TestFormerLeaderDoesNotReleaseItsSuccessorsLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newElection(t)
		a := e.join("a", 3*leaseDuration)
		e.join("b", 0)
		a.offline.Store(true)
		advance(2 * leaseDuration)
		e.want("a starts", "b starts")

		a.offline.Store(false)
		advance(4 * leaseDuration)
		e.want("a stops")
	})
}

func TestFailedWorkReleasesTheLeaseAndStartsAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newElection(t)
		e.join("a", 0).failure <- errors.New("broken")
		advance(2 * retryPeriod)
		e.want("a starts", "a stops", "a releases", "a starts")
	})
}

func TestFollowerLeavesTheLeaseAloneWhenItShutsDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newElection(t)
		e.join("a", 0)
		e.join("b", 0).shutDown()
		advance(2 * leaseDuration)
		e.want("a starts")
	})
}
