package quota

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
)

// MaxReservations keeps a ledger well below the size limit of a Kubernetes object.
const MaxReservations = 1000

// Keeper stores the ledgers.
type Keeper interface {
	// Reserve returns nil once the reservation is stored. On a dry run, it returns nil if the reservation would fit.
	// Its errors include ErrExists and the errors of Ledger.Reserve.
	Reserve(ctx context.Context, tenant string, limit Amounts, reservation Reservation, dryRun bool) error
}

var (
	// ErrUnsettled means that the ledger does not yet say how much of something is used.
	ErrUnsettled = errors.New("the tenant's usage has not been counted yet")
	// ErrFull means that too many reservations are waiting to be settled.
	ErrFull = errors.New("too many of the tenant's writes are waiting to be counted")
	// ErrExists is returned instead of an *Exceeded when the object to be created already exists.
	ErrExists = errors.New("the object already exists")
)

// Exceeded is the error for a reservation that does not fit. It lists only the names that would be over the limit.
type Exceeded struct {
	Requested, Used, Limit Amounts
	// Unsettled is set if the ledger has reservations. Used may then drop when they are settled.
	Unsettled bool
}

func (e *Exceeded) Error() string {
	return fmt.Sprintf("requested %s, used %s, limit %s", Format(e.Requested), Format(e.Used), Format(e.Limit))
}

// Ledger records one tenant's usage. It is changed only by compare-and-swap.
//
// Invariant: Used plus the Extra of every reservation is at least what the stored objects use, plus what admitted
// writes may still add.
type Ledger struct {
	// Used has an entry for each name that has been counted, even if the amount is zero.
	Used         Amounts       `json:"used"`
	Reservations []Reservation `json:"reservations,omitempty"`
	// Seen holds a resourceVersion for each resource. An observer that has reached it has seen every write whose
	// reservation was removed.
	Seen map[string]uint64 `json:"seen,omitempty"`
}

// Slot is where an object is stored. It holds one object at a time.
type Slot struct {
	Resource  string `json:"resource"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// Write is one attempt to create or update an object.
type Write struct {
	Slot
	UID types.UID `json:"uid"`
	// Base is the resourceVersion that an update replaces. The update cannot succeed on any other version.
	Base   uint64 `json:"base,omitempty"`
	Update bool   `json:"update,omitempty"`
}

// Reservation holds quota for an admitted write, until the write is observed or can no longer succeed.
type Reservation struct {
	Write
	// ID distinguishes attempts that are otherwise equal, because each attempt has its own deadline.
	ID string `json:"id"`
	// Want is the total that the object will use. Extra is the part of Want that nothing else in the ledger covers.
	Want  Amounts `json:"want"`
	Extra Amounts `json:"extra,omitempty"`
}

// Clone returns a copy that the caller may change. The copy shares the Amounts, which are never changed in place.
func (l *Ledger) Clone() *Ledger {
	return &Ledger{l.Used, slices.Clone(l.Reservations), maps.Clone(l.Seen)}
}

// Held returns how much of one name is used or reserved.
func (l *Ledger) Held(name corev1.ResourceName) resource.Quantity {
	held := l.Used[name].DeepCopy()
	for i := range l.Reservations {
		held.Add(l.Reservations[i].Extra[name])
	}
	return held
}

// Reserve adds a reservation if it fits. Only the names that it increases are checked: others may be over the limit.
func (l *Ledger) Reserve(limit Amounts, r Reservation) error {
	for name := range r.Want {
		if _, counted := l.Used[name]; !counted {
			return ErrUnsettled
		}
	}
	// Only one object of a name can exist at a time, so concurrent creates of that name share their quota.
	for _, other := range l.Reservations {
		if !r.Update && !other.Update && other.Slot == r.Slot {
			r.Extra = Beyond(r.Extra, Beyond(r.Extra, Beyond(r.Want, other.Want)))
		}
	}
	var exceeded *Exceeded
	for name, extra := range r.Extra {
		held := l.Held(name)
		after := held.DeepCopy()
		after.Add(extra)
		if after.Cmp(limit[name]) <= 0 {
			continue
		}
		if exceeded == nil {
			exceeded = &Exceeded{Amounts{}, Amounts{}, Amounts{}, len(l.Reservations) > 0}
		}
		exceeded.Requested[name], exceeded.Used[name], exceeded.Limit[name] = extra, held, limit[name]
	}
	if exceeded != nil {
		return exceeded
	}
	if len(l.Reservations) >= MaxReservations {
		return ErrFull
	}
	l.Reservations = append(l.Reservations, r)
	return nil
}
