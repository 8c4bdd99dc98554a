package ledger

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kube"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const (
	// requestDeadline is longer than the API server's 34-second timeout for a write. It is measured from when the
	// leader first sees a reservation, so the replicas' clocks need not agree.
	requestDeadline = 45 * time.Second
	// settleDelay postpones settling, so that a burst of changes causes only one write.
	settleDelay = 300 * time.Millisecond
	// maxFetchTime limits how long a worker checks one tenant's expired reservations. The remaining ones are checked
	// the next time that tenant is settled.
	maxFetchTime = 500 * time.Millisecond
	workers      = 4
)

// MaxReported is the largest number of tenants whose usage is kept for the metrics.
const MaxReported = 500

// errRetry means that the tenant must be settled again shortly. It is expected, and is not logged.
var errRetry = errors.New("the ledger cannot be settled yet")

// settler holds the state of one term of leadership.
type settler struct {
	*Ledgers
	queue    workqueue.TypedDelayingInterface[string]
	observer *observer
	watches  *watches
	running  sync.WaitGroup

	stateMu   sync.Mutex
	anomalies map[string]anomaly
	reported  map[string]Usage
	// firstSeen holds when this leader first saw each reservation, by tenant and reservation ID.
	firstSeen map[string]map[string]time.Time
}

// Usage returns the usage of up to MaxReported tenants. It returns nil unless this replica is the leader.
func (l *Ledgers) Usage() map[string]Usage {
	s := l.leading.Load()
	if s == nil {
		return nil
	}
	s.stateMu.Lock()
	defer s.stateMu.Unlock()
	return maps.Clone(s.reported)
}

// Settle keeps every ledger up to date until ctx ends. If two leaders overlap, they waste work, but the ledgers stay
// correct.
func (l *Ledgers) Settle(ctx context.Context) error {
	s := &settler{
		Ledgers: l, queue: workqueue.NewTypedDelayingQueue[string](),
		anomalies: map[string]anomaly{}, reported: map[string]Usage{}, firstSeen: map[string]map[string]time.Time{},
	}
	s.observer = newObserver(s.markDirty)
	s.watches = &watches{
		term: ctx, backend: l.backend, observer: s.observer, running: &s.running,
		byResource: map[string]*resourceWatch{}, own: map[string][]schema.GroupResource{},
	}
	defer s.running.Wait()
	defer s.queue.ShutDown()
	l.store.Watch(ctx, func(change state.Change) {
		if change.Key.Kind == state.TenantKind {
			s.markDirty(change.Key.Name)
		}
		for _, tenant := range change.ClassTenants() {
			s.markDirty(tenant)
		}
		if _, owner := v1alpha1.Unqualify(change.Key.Name); change.Key.Kind == state.CRDKind && owner != "" {
			s.markDirty(owner)
		}
		if change.Key.Kind == tenancy.DeviceClassKind {
			for tenant := range change.After.Tenants() {
				if limit := change.After.Quota(tenant); quota.DevicesOf(limit, change.Before) != nil ||
					quota.DevicesOf(limit, change.After) != nil {
					s.markDirty(tenant.Name)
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
	s.running.Go(func() { l.backend.watchLedgers(ctx, s.ledgerChanged) })
	for range workers {
		s.running.Go(func() { s.work(ctx) })
	}
	<-ctx.Done()
	return nil
}

func (s *settler) markDirty(tenant string) { s.queue.AddAfter(tenant, settleDelay) }

// ledgerChanged ignores an unlabelled ConfigMap that belongs to no tenant. It is not a ledger, and settling would
// delete it.
func (s *settler) ledgerChanged(tenant string, labelled bool) {
	if labelled || s.store.Latest().Tenant(tenant) != nil {
		s.markDirty(tenant)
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
		case errors.Is(err, kube.ErrConflict):
			s.queue.Add(tenant)
		case errors.Is(err, quota.ErrBehind), errors.Is(err, errRetry):
			s.markDirty(tenant)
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
		s.stateMu.Lock()
		delete(s.reported, name)
		delete(s.firstSeen, name)
		delete(s.anomalies, name)
		s.stateMu.Unlock()
		s.watches.endUnused(name, nil)
		return s.storage.remove(ctx, name)
	} else if tenant.IsSystem() {
		return nil
	}
	limit := v1alpha1.WithPolicyLimits(snapshot.Quota(tenant))
	maps.Copy(limit, snapshot.OwnLimits(tenant))
	s.watches.endUnused(name, limit)
	devices := quota.DevicesOf(limit, snapshot)
	if !s.watches.start(limit, devices) {
		return errRetry
	}
	usage, err := s.count(ctx, name, snapshot.Quota(tenant), limit, devices)
	if err == nil {
		err = s.watches.problem(limit, devices)
	}
	fault, isProblem := errors.AsType[*problem](err)
	if err != nil && !isProblem {
		return err
	}
	return cmp.Or(s.report(ctx, name, usage, fault), err)
}

// count settles a tenant's ledger. explicit is the tenant's quota without the default limits on policy objects.
func (s *settler) count(
	ctx context.Context, name string, explicit, limit quota.Amounts, devices quota.Devices,
) (*Usage, error) {
	ledger, err := s.read(ctx, name)
	if err != nil {
		return nil, err
	}
	lapsed := s.lapsed(ctx, name, ledger.Reservations)
	if len(lapsed) > 0 { // finding them took time, so a busy ledger has probably changed
		if ledger, err = s.read(ctx, name); err != nil {
			return nil, err
		}
	}
	listed := s.watches.listed() // read before observing, so that the observation includes those lists
	before, seen := ledger.Clone(), s.observer.observe(name, ledger.Reservations)
	// The ledger must not grow with every CRD that the tenant has ever had.
	maps.DeleteFunc(ledger.Seen, func(resource string, _ uint64) bool {
		_, owner := v1alpha1.Unqualify(resource)
		_, isLimited := limit[corev1.ResourceName("count/"+resource)]
		return owner != "" && !isLimited
	})
	if err := s.catchUp(name, ledger.Ledger, listed, seen); err != nil {
		return nil, err
	}
	if err := ledger.Settle(withDevices(limit, devices, seen), seen, lapsed); err != nil {
		return nil, err
	}
	if !equality.Semantic.DeepEqual(before, ledger.Ledger) {
		if _, err := s.compareAndSwap(ctx, name, ledger); err != nil {
			return nil, notWritten(err)
		}
	}
	s.stateMu.Lock()
	delete(s.anomalies, name)
	s.stateMu.Unlock()
	if len(ledger.Reservations) > 0 {
		s.queue.AddAfter(name, 2*time.Second)
	}
	return new(usageOf(ledger.Used, explicit, limit, seen)), nil
}

// lapsed returns the IDs of the reservations whose write did not happen and no longer can.
func (s *settler) lapsed(ctx context.Context, tenant string, reservations []quota.Reservation) map[string]bool {
	s.stateMu.Lock()
	earlier, since := s.firstSeen[tenant], make(map[string]time.Time, len(reservations))
	for _, r := range reservations {
		since[r.ID] = earlier[r.ID]
		if since[r.ID].IsZero() {
			since[r.ID] = time.Now()
		}
	}
	if s.firstSeen[tenant] = since; len(since) == 0 {
		delete(s.firstSeen, tenant)
	}
	s.stateMu.Unlock()

	lapsed, fetched, start := map[string]bool{}, map[quota.Slot]quota.Object{}, time.Now()
	for _, r := range reservations {
		if start.Sub(since[r.ID]) < requestDeadline {
			continue
		}
		object, known := fetched[r.Slot]
		if !known {
			if time.Since(start) > maxFetchTime {
				continue
			}
			var err error
			if object, err = s.backend.fetch(ctx, r.Slot); err != nil {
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

func (s *settler) report(ctx context.Context, tenant string, usage *Usage, fault *problem) error {
	if err := s.backend.report(ctx, tenant, usage, fault); err != nil || usage == nil {
		return err
	}
	s.stateMu.Lock()
	defer s.stateMu.Unlock()
	if _, known := s.reported[tenant]; known || len(s.reported) < MaxReported {
		s.reported[tenant] = *usage
	}
	return nil
}
