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
	"github.com/tenantgate/tenantgate/internal/state"
)

const (
	// reserveTimeout is within the API server's 10 seconds for admission.
	reserveTimeout = 8 * time.Second
	// gather is the pause between a tenant's writes, in which the next batch forms.
	gather = 40 * time.Millisecond
	// A new tenant's first write may come just before its first count.
	firstCountWait = 2 * time.Second
)

// world is where the counted objects are.
type world interface {
	// watch keeps an observer up to date on one resource until ctx ends. It starts
	// with a consistent list, and tells listed how each list went, after the observer.
	watch(ctx context.Context, resource schema.GroupResource, into *observer, listed func(failure error))
	// fetch is a consistent read. A missing object is the zero one.
	fetch(ctx context.Context, slot quota.Slot) (quota.Object, error)
	// follow calls touch for each ledger that any replica writes, until ctx ends.
	follow(ctx context.Context, touch func(tenant string, labelled bool))
	// report publishes a tenant's usage, if it is known, and its trouble or that it has none.
	report(ctx context.Context, tenant string, usage *Usage, fault *trouble) error
}

// Ledgers implements quota.Keeper.
type Ledgers struct {
	storage storage
	world   world
	store   *state.Store
	log     *slog.Logger
	// mayLookUp spends one of a tenant's calls to the API server. It is nil if there is no cluster.
	mayLookUp func(tenant string) bool
	writes    atomic.Uint64
	// leading is set while this replica settles.
	leading atomic.Pointer[settler]

	mu sync.Mutex
	// waiting has an entry for each tenant whose batches are being written.
	waiting map[string][]*claim
}

type claim struct {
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
			&claim{ctx: ctx, limit: limit, reservation: reservation, dryRun: dryRun, done: make(chan error, 1)})
	}
	err := ask()
	for patience := time.Now().Add(firstCountWait); errors.Is(err, quota.ErrUnsettled) &&
		time.Now().Before(patience); err = ask() {
		time.Sleep(100 * time.Millisecond)
	}
	// A create of an object that exists is charged until the leader has seen that it does.
	if exceeded, ok := errors.AsType[*quota.Exceeded](err); ok && exceeded.Unsettled {
		time.Sleep(2 * settleDelay)
		err = ask()
	}
	// To let it pass would be unsafe: the object could be deleted in between.
	if _, exceeded := errors.AsType[*quota.Exceeded](err); exceeded && !reservation.Update &&
		(l.mayLookUp == nil || l.mayLookUp(tenant)) {
		if existing, _ := l.world.fetch(ctx, reservation.Slot); existing.UID != "" {
			return quota.ErrExists
		}
	}
	return err
}

func (l *Ledgers) enqueue(tenant string, c *claim) error {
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

// drain writes a tenant's claims in batches, in order of arrival, until there are none.
func (l *Ledgers) drain(tenant string) {
	var known stored
	var batch []*claim
	for {
		l.mu.Lock()
		batch = slices.DeleteFunc(append(batch, l.waiting[tenant]...), func(c *claim) bool {
			return c.ctx.Err() != nil
		})
		if l.waiting[tenant] = nil; len(batch) == 0 {
			delete(l.waiting, tenant)
			l.mu.Unlock()
			return
		}
		l.mu.Unlock()

		var err error
		if known, err = l.write(tenant, known, batch); errors.Is(err, errConflict) {
			time.Sleep(rand.N(gather)) //nolint:gosec // only keeps replicas out of step
			continue
		}
		for _, c := range batch {
			c.done <- errors.Join(err, c.verdict)
		}
		// In a cluster even a dry run costs a read, and this pause is all that limits those.
		if l.mayLookUp != nil || slices.ContainsFunc(batch, func(c *claim) bool { return !c.dryRun }) {
			time.Sleep(gather)
		}
		batch = nil
	}
}

// write judges a batch by the ledger last known, if any, and returns the one known afterwards.
func (l *Ledgers) write(tenant string, known stored, batch []*claim) (_ stored, err error) {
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
	default: // no swap will show whether those verdicts came from an old ledger
		return l.write(tenant, stored{}, batch)
	}
	if known.version, err = l.swap(ctx, tenant, known); err != nil {
		return stored{}, err
	}
	if leader := l.leading.Load(); leader != nil {
		leader.touch(tenant)
	}
	return known, nil
}

func (l *Ledgers) swap(ctx context.Context, tenant string, ledger stored) (string, error) {
	l.writes.Add(1)
	return l.storage.swap(ctx, tenant, ledger)
}
