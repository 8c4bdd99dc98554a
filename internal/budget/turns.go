package budget

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tenantgate/tenantgate/api/refusal"
)

// Room is a pool of memory that requests hold while they are in flight. One tenant may use only a part of each pool.
type Room int

// The rooms.
const (
	SmallRoom Room = iota
	LargeRoom
)

// roomShares is how much of each room one tenant may hold: a quarter of what the server has.
var roomShares = [...]int64{SmallRoom: 4 << 20, LargeRoom: 12 << 20}

// minHeld is the least that a request is charged. It covers the request's goroutine and HTTP/2 stream, and so
// SmallRoom also limits the number of requests.
const minHeld = 4 << 10

// Turns lets each tenant run only a few requests at once, and charges their time to a Meter. A tenant that floods the
// server therefore waits in its own queue. Its waiting requests are refused once it has used up its share of time.
// A nil Turns limits nothing.
type Turns struct {
	meter  *Meter
	slots  int
	queues *sync.Map // tenant name -> *queue
}

type queue struct {
	slots chan struct{}
	held  [len(roomShares)]atomic.Int64
}

// NewTurns returns Turns in which each tenant can run up to slots requests at once.
func NewTurns(meter *Meter, slots int) *Turns {
	return &Turns{meter: meter, slots: slots, queues: new(sync.Map)}
}

// ChargedTo returns Turns that share these slots, but charge the time to another meter.
func (t *Turns) ChargedTo(meter *Meter) *Turns {
	return &Turns{meter: meter, slots: t.slots, queues: t.queues}
}

// Forget drops all that is kept for a tenant that is gone.
func (t *Turns) Forget(tenant string) {
	t.queues.Delete(tenant)
	t.meter.Forget(tenant)
}

// Request describes what a request has cost before its turn begins.
type Request struct {
	// Tenant is charged for the request. If it is empty, the request is not limited.
	Tenant string
	// Took is the time spent reading the request.
	Took time.Duration
	// Size is the number of bytes that the request holds in Room.
	Room Room
	Size int64
}

// Turn is a request's hold on a slot. It is also the context in which the request is answered. Only the request's own
// goroutine may pause or end it.
type Turn struct {
	context.Context
	request Request
	meter   *Meter
	queue   *queue
	// since is when the request got its slot. It is zero while the request has none.
	since time.Time
}

type turnKey struct{}

// Value implements context.Context.
func (t *Turn) Value(key any) any {
	if key == (turnKey{}) {
		return t
	}
	return t.Context.Value(key)
}

// Begin waits for a slot. It returns a *Refusal or the context's error if it fails. If it succeeds, call End.
func (t *Turns) Begin(ctx context.Context, request Request) (*Turn, error) {
	turn := &Turn{Context: ctx}
	if t == nil || request.Tenant == "" {
		return turn, nil
	}
	request.Size = max(request.Size, minHeld)
	turn.request, turn.meter = request, t.meter
	turn.queue = entryOf(t.queues, request.Tenant, func() *queue { return &queue{slots: make(chan struct{}, t.slots)} })
	if err := turn.begin(); err != nil {
		turn.End()
		return nil, err
	}
	return turn, nil
}

func (t *Turn) begin() error {
	r := &t.request
	// A tenant's only request always fits, however large it is.
	if held := t.queue.held[r.Room].Add(r.Size); held > r.Size && held > roomShares[r.Room] {
		return newRefusal(refusal.TooManyRequests.With(r.Tenant), time.Second)
	}
	if err := t.meter.Check(r.Tenant); err != nil {
		return err
	}
	waited := t.enter()
	switch {
	case t.since.IsZero():
		return t.Err()
	case waited: // the requests ahead of this one may have used up the tenant's time
		return t.meter.Check(r.Tenant)
	}
	return nil
}

func (t *Turn) enter() (waited bool) {
	select {
	case t.queue.slots <- struct{}{}:
	default:
		waited = true
		select {
		case t.queue.slots <- struct{}{}:
		case <-t.Done():
			return true
		}
	}
	t.since = time.Now()
	return waited
}

func (t *Turn) leave() {
	took, hasSlot := t.request.Took, !t.since.IsZero()
	if hasSlot {
		took += time.Since(t.since)
	}
	// Charge before freeing the slot, because the next request checks the account as soon as it has the slot.
	t.meter.Charge(t.request.Tenant, took)
	t.request.Took, t.since = 0, time.Time{}
	if hasSlot {
		<-t.queue.slots
	}
}

// End charges the turn's time, and frees what it held.
func (t *Turn) End() {
	if t.queue != nil {
		t.leave()
		t.queue.held[t.request.Room].Add(-t.request.Size)
	}
}

// Pause gives up the slot of the context's Turn, if it has one, until resume is called.
// Call it around I/O. Time spent waiting for I/O is not charged, and must not delay the tenant's other requests.
func Pause(ctx context.Context) (resume func()) {
	turn, ok := ctx.Value(turnKey{}).(*Turn)
	if !ok || turn.since.IsZero() {
		return func() {}
	}
	turn.leave()
	return func() { turn.enter() }
}
