package ledger

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/util/workqueue"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const (
	// requestDeadline is past the 34 seconds that the API server gives a write. It
	// runs from when the leader first sees a reservation, so no clocks need agree.
	requestDeadline = 45 * time.Second
	// settleDelay lets a burst of changes cost one write.
	settleDelay = 300 * time.Millisecond
	// maxFetching keeps one tenant's failed writes from holding a worker. The rest wait for its next turn.
	maxFetching = 500 * time.Millisecond
	workers     = 4
)

// MaxReported is how many tenants' usage is kept for the metrics.
const MaxReported = 500

// errLater has a tenant settled again shortly. It is routine.
var errLater = errors.New("not yet")

// settler lasts for one term of leadership.
type settler struct {
	*Ledgers
	queue    workqueue.TypedDelayingInterface[string]
	observer *observer
	watches  *watches
	running  sync.WaitGroup

	state     sync.Mutex
	sightings map[string]sighting
	reported  map[string]Usage
	// firstSeen is by tenant and reservation.
	firstSeen map[string]map[string]time.Time
}

// Usage returns some tenants' usage if this replica is the leader, and otherwise none.
func (l *Ledgers) Usage() map[string]Usage {
	s := l.leading.Load()
	if s == nil {
		return nil
	}
	s.state.Lock()
	defer s.state.Unlock()
	return maps.Clone(s.reported)
}

// Settle keeps every ledger true until ctx ends. Two that overlap waste work, and break nothing.
func (l *Ledgers) Settle(ctx context.Context) error {
	s := &settler{
		Ledgers: l, queue: workqueue.NewTypedDelayingQueue[string](),
		sightings: map[string]sighting{}, reported: map[string]Usage{}, firstSeen: map[string]map[string]time.Time{},
	}
	s.observer = newObserver(s.touch)
	s.watches = &watches{
		term: ctx, world: l.world, observer: s.observer, running: &s.running, byResource: map[string]*resourceWatch{},
	}
	defer s.running.Wait()
	defer s.queue.ShutDown()
	l.store.Watch(ctx, func(change state.Change) {
		if change.Key.Kind == state.TenantKind {
			s.touch(change.Key.Name)
		}
		if change.Key.Kind == tenancy.DeviceClassKind {
			for tenant := range change.After.Tenants() {
				if limit := change.After.Quota(tenant); quota.DevicesOf(limit, change.Before) != nil ||
					quota.DevicesOf(limit, change.After) != nil {
					s.touch(tenant.Name)
				}
			}
		}
	})
	snapshot, err := l.store.Snapshot()
	if err != nil {
		return err
	}
	for tenant := range snapshot.Tenants() {
		s.queue.Add(tenant.Name)
	}
	l.leading.Store(s)
	defer l.leading.Store(nil)
	s.running.Go(func() { l.world.follow(ctx, s.touchLedger) })
	for range workers {
		s.running.Go(func() { s.work(ctx) })
	}
	<-ctx.Done()
	return nil
}

func (s *settler) touch(tenant string) { s.queue.AddAfter(tenant, settleDelay) }

// touchLedger passes over a ConfigMap that only has a name like a ledger's: settling would delete it.
func (s *settler) touchLedger(tenant string, labelled bool) {
	if labelled || s.store.Latest().Tenant(tenant) != nil {
		s.touch(tenant)
	}
}

func (s *settler) work(ctx context.Context) {
	for {
		tenant, stopped := s.queue.Get()
		if stopped {
			return
		}
		switch err := s.settle(ctx, tenant); {
		case err == nil || ctx.Err() != nil:
		case errors.Is(err, errConflict):
			s.queue.Add(tenant)
		case errors.Is(err, quota.ErrBehind), errors.Is(err, errLater):
			s.touch(tenant)
		default:
			s.log.Warn("could not settle a tenant's quota", "tenant", tenant, "cause", err)
			s.queue.AddAfter(tenant, 2*time.Second)
		}
		s.queue.Done(tenant)
	}
}

func (s *settler) settle(term context.Context, name string) error {
	ctx, cancel := context.WithTimeout(term, time.Minute)
	defer cancel()
	snapshot, err := s.store.Snapshot()
	if err != nil {
		return err
	}
	tenant := snapshot.Tenant(name)
	if tenant == nil {
		s.state.Lock()
		delete(s.reported, name)
		delete(s.firstSeen, name)
		delete(s.sightings, name)
		s.state.Unlock()
		return s.storage.remove(ctx, name)
	} else if tenant.IsSystem() {
		return nil
	}
	limit := v1alpha1.WithPolicyLimits(snapshot.Quota(tenant))
	devices := quota.DevicesOf(limit, snapshot)
	if !s.watches.start(limit, devices) {
		return errLater
	}
	usage, err := s.count(ctx, name, snapshot.Quota(tenant), limit, devices)
	if err == nil {
		err = s.watches.trouble(limit, devices)
	}
	fault, isTrouble := errors.AsType[*trouble](err)
	if err != nil && !isTrouble {
		return err
	}
	return cmp.Or(s.report(ctx, name, usage, fault), err)
}

// count settles a tenant's ledger. written is its quota without the default limits on policy.
func (s *settler) count(
	ctx context.Context, name string, written, limit quota.Amounts, devices quota.Devices,
) (*Usage, error) {
	ledger, err := s.read(ctx, name)
	if err != nil {
		return nil, err
	}
	lapsed := s.lapsed(ctx, name, ledger.Reservations)
	if len(lapsed) > 0 { // those reads took time, in which a busy ledger has moved on
		if ledger, err = s.read(ctx, name); err != nil {
			return nil, err
		}
	}
	listed := s.watches.listed() // before observing, so that the observation has at least those lists
	before, seen := ledger.Clone(), s.observer.observe(name, ledger.Reservations)
	if err := s.catchUp(name, ledger.Ledger, listed, seen); err != nil {
		return nil, err
	}
	if err := ledger.Settle(withDevices(limit, devices, seen), seen, lapsed); err != nil {
		return nil, err
	}
	if !equality.Semantic.DeepEqual(before, ledger.Ledger) {
		if _, err := s.swap(ctx, name, ledger); err != nil {
			return nil, notWritten(err)
		}
	}
	s.state.Lock()
	delete(s.sightings, name)
	s.state.Unlock()
	if len(ledger.Reservations) > 0 {
		s.queue.AddAfter(name, 2*time.Second)
	}
	return new(usageOf(ledger.Used, written, limit, seen)), nil
}

// lapsed returns the reservations whose write can no longer happen, and did not.
func (s *settler) lapsed(ctx context.Context, tenant string, reservations []quota.Reservation) map[string]bool {
	s.state.Lock()
	earlier, since := s.firstSeen[tenant], make(map[string]time.Time, len(reservations))
	for _, r := range reservations {
		if since[r.ID] = earlier[r.ID]; since[r.ID].IsZero() {
			since[r.ID] = time.Now()
		}
	}
	s.firstSeen[tenant] = since
	s.state.Unlock()

	lapsed, fetched, start := map[string]bool{}, map[quota.Slot]quota.Object{}, time.Now()
	for _, r := range reservations {
		if start.Sub(since[r.ID]) < requestDeadline {
			continue
		}
		object, known := fetched[r.Slot]
		if !known {
			if time.Since(start) > maxFetching {
				continue
			}
			var err error
			if object, err = s.world.fetch(ctx, r.Slot); err != nil {
				continue
			}
			fetched[r.Slot] = object
		}
		if !object.Shows(r.Write) {
			lapsed[r.ID] = true
		}
	}
	return lapsed
}

func (s *settler) report(ctx context.Context, tenant string, usage *Usage, fault *trouble) error {
	if err := s.world.report(ctx, tenant, usage, fault); err != nil || usage == nil {
		return err
	}
	s.state.Lock()
	defer s.state.Unlock()
	if _, known := s.reported[tenant]; known || len(s.reported) < MaxReported {
		s.reported[tenant] = *usage
	}
	return nil
}
