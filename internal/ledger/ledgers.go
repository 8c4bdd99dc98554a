package ledger

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/internal/kube"
	"github.com/tenantgate/tenantgate/internal/state"
)

const (
	// reserveTimeout is less than the API server's 10-second timeout for the admission webhook.
	reserveTimeout = 8 * time.Second
	// batchDelay is the pause between two writes of one ledger. Requests that arrive meanwhile form the next batch.
	batchDelay = 40 * time.Millisecond
	// firstCountWait is how long a request waits for the leader to count a new tenant's usage for the first time.
	firstCountWait = 2 * time.Second
)

// backend holds the objects that count against quota. It is the cluster, or the policy files.
type backend interface {
	// watch keeps an observer up to date on one resource until ctx ends. It starts with a consistent list. After each
	// list it updates the observer, and then calls listed with the list's error.
	watch(ctx context.Context, resource schema.GroupResource, into *observer, listed func(failure error))
	// fetch is a consistent read. It returns the zero Object if there is none.
	fetch(ctx context.Context, slot quota.Slot) (quota.Object, error)
	// watchLedgers calls changed whenever any replica writes a ledger, until ctx ends.
	watchLedgers(ctx context.Context, changed func(tenant string, labelled bool))
	// report writes a Tenant's status. usage is nil if it is unknown, and fault is nil if there is no problem.
	report(ctx context.Context, tenant string, usage *Usage, fault *problem) error
}

// Ledgers implements quota.Keeper.
type Ledgers struct {
	storage storage
	backend backend
	store   *state.Store
	log     *slog.Logger
	// mayLookUp takes one call from the tenant's budget of API calls, and reports whether one was left. It is nil if
	// there is no cluster.
	mayLookUp func(tenant string) bool
	writes    atomic.Uint64
	// leading is set while this replica settles.
	leading atomic.Pointer[settler]

	mu sync.Mutex
	// waiting holds the requests for each tenant's next batch. A tenant has an entry while its drain is running.
	waiting map[string][]*request
}

// request is one call of Reserve that waits for its batch to be written.
type request struct {
	ctx         context.Context
	limit       quota.Amounts
	reservation quota.Reservation
	dryRun      bool
	verdict     error
	done        chan error
}

// Writes returns how many times this replica has tried to write a ledger.
func (l *Ledgers) Writes() uint64 { return l.writes.Load() }

// Reserve implements quota.Keeper.
func (l *Ledgers) Reserve(
	ctx context.Context, tenant string, limit quota.Amounts, reservation quota.Reservation, dryRun bool,
) error {
	ctx, cancel := context.WithTimeout(ctx, reserveTimeout)
	defer cancel()
	ask := func() error {
		return l.enqueue(tenant,
			&request{ctx: ctx, limit: limit, reservation: reservation, dryRun: dryRun, done: make(chan error, 1)})
	}
	err := ask()
	for deadline := time.Now().Add(firstCountWait); errors.Is(err, quota.ErrUnsettled) &&
		time.Now().Before(deadline); err = ask() {
		time.Sleep(100 * time.Millisecond)
	}
	// Pending reservations may be too high. For example, creating an object that already exists is charged until the
	// leader has seen that it exists. Let the leader settle, and try once more.
	if exceeded, ok := errors.AsType[*quota.Exceeded](err); ok && exceeded.Unsettled {
		time.Sleep(2 * settleDelay)
		err = ask()
	}
	// If the object exists, say so instead of reporting the quota. Still refuse: the object could be deleted before
	// this create reaches storage.
	if _, exceeded := errors.AsType[*quota.Exceeded](err); exceeded && !reservation.Update &&
		(l.mayLookUp == nil || l.mayLookUp(tenant)) {
		if existing, _ := l.backend.fetch(ctx, reservation.Slot); existing.UID != "" {
			return quota.ErrExists
		}
	}
	return err
}

func (l *Ledgers) enqueue(tenant string, c *request) error {
	l.mu.Lock()
	queue, draining := l.waiting[tenant]
	l.waiting[tenant] = append(queue, c)
	l.mu.Unlock()
	if !draining {
		go l.drain(tenant)
	}
	select {
	case err := <-c.done:
		return err
	case <-c.ctx.Done():
		return c.ctx.Err()
	}
}

// drain writes a tenant's requests in batches, in order of arrival, until none are left.
func (l *Ledgers) drain(tenant string) {
	var known stored
	var batch []*request
	for {
		l.mu.Lock()
		batch = slices.DeleteFunc(append(batch, l.waiting[tenant]...), func(c *request) bool {
			return c.ctx.Err() != nil
		})
		l.waiting[tenant] = nil
		if len(batch) == 0 {
			delete(l.waiting, tenant)
			l.mu.Unlock()
			return
		}
		l.mu.Unlock()

		var err error
		if known, err = l.write(tenant, known, batch); errors.Is(err, kube.ErrConflict) {
			time.Sleep(rand.N(batchDelay)) //nolint:gosec // jitter needs no secure random numbers
			continue
		}
		for _, c := range batch {
			c.done <- errors.Join(err, c.verdict)
		}
		// In a cluster, pause after dry runs too. Each costs a read, and nothing else limits their rate.
		if l.mayLookUp != nil || slices.ContainsFunc(batch, func(c *request) bool { return !c.dryRun }) {
			time.Sleep(batchDelay)
		}
		batch = nil
	}
}

// write decides each request of a batch, and stores the new reservations. It starts from the known ledger, or reads the
// ledger if none is known. It returns the ledger to use for the next batch.
func (l *Ledgers) write(tenant string, known stored, batch []*request) (_ stored, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), reserveTimeout)
	defer cancel()
	fresh := known.Ledger == nil
	if fresh {
		if known, err = l.storage.read(ctx, tenant); err != nil {
			return stored{}, err
		}
	}
	before := len(known.Reservations)
	for _, c := range batch {
		ledger := known.Ledger
		if c.dryRun {
			ledger = ledger.Clone()
		}
		c.verdict = ledger.Reserve(c.limit, c.reservation)
	}
	switch {
	case len(known.Reservations) > before:
	case fresh:
		return known, nil
	default: // the ledger may be stale, and no write will detect that, so read it and decide again
		return l.write(tenant, stored{}, batch)
	}
	if known.version, err = l.compareAndSwap(ctx, tenant, known); err != nil {
		return stored{}, err
	}
	if leader := l.leading.Load(); leader != nil {
		leader.markDirty(tenant)
	}
	return known, nil
}

func (l *Ledgers) compareAndSwap(ctx context.Context, tenant string, ledger stored) (string, error) {
	l.writes.Add(1)
	return l.storage.compareAndSwap(ctx, tenant, ledger)
}
