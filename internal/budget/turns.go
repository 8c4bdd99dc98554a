package budget

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// Room is memory that requests hold while they are under way. One tenant may have a part of each.
type Room int

// The rooms.
const (
	SmallRoom Room = iota
	LargeRoom
)

// roomShares are a quarter of what the server has of each.
var roomShares = [...]int64{SmallRoom: 4 << 20, LargeRoom: 12 << 20}

// minHeld stands for a request's goroutine and stream, and makes the small room a limit on their number too.
const minHeld = 4 << 10

// Turns gives each tenant's requests a few slots to compute in, and charges the time in them to a Meter.
// A flood therefore waits in its own queue, and is refused from there once the share is spent.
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

// NewTurns returns turns in which a tenant computes that many requests at once.
func NewTurns(meter *Meter, slots int) *Turns {
	return &Turns{meter: meter, slots: slots, queues: new(sync.Map)}
}

// ChargedTo returns turns for another kind of work, in the same slots.
func (t *Turns) ChargedTo(meter *Meter) *Turns {
	return &Turns{meter: meter, slots: t.slots, queues: t.queues}
}

// Forget drops all that is kept for a tenant that is gone.
func (t *Turns) Forget(tenant string) {
	t.queues.Delete(tenant)
	t.meter.Forget(tenant)
}

// Request is what one costs before it has its turn.
type Request struct {
	// Tenant pays. With none, the request is not limited.
	Tenant string
	// Took is the time that reading it took.
	Took time.Duration
	// Size is how much it holds of Room.
	Room Room
	Size int64
}

// Turn is a request's hold on a slot, and the context in which it is answered. Only its own goroutine may pause or end
// it.
type Turn struct {
	context.Context
	request Request
	meter   *Meter
	queue   *queue
	// since is zero while it has no slot.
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

// Begin waits for a slot. Its error is a *Refusal, or that of the context. After no error, call End.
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
	// One request always fits, however large.
	if held := t.queue.held[r.Room].Add(r.Size); held > r.Size && held > roomShares[r.Room] {
		return &Refusal{Wait: time.Second, Reason: fmt.Sprintf(
			"tenant %q has too many requests under way: send fewer at once", r.Tenant)}
	}
	if err := t.meter.Check(r.Tenant); err != nil {
		return err
	}
	switch waited := t.enter(); {
	case t.since.IsZero():
		return t.Err()
	case waited: // those ahead of it may have spent the share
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
	// Charge first: the next in the queue checks the account as soon as it has the slot.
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
// It goes around I/O, which is not charged as computing and must not hold up the tenant's other requests.
func Pause(ctx context.Context) (resume func()) {
	turn, ok := ctx.Value(turnKey{}).(*Turn)
	if !ok || turn.since.IsZero() {
		return func() {}
	}
	turn.leave()
	return func() { turn.enter() }
}
