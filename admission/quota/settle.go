package quota

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// Namespaces is the resource by which an observer knows which objects are a tenant's.
const Namespaces = "namespaces"

// ErrBehind means that an earlier leader had seen more than this observer has.
var ErrBehind = errors.New("the observer is behind the ledger")

// Object is a stored object, as far as quota cares.
type Object struct {
	UID     types.UID
	Version uint64
	Usage   Amounts
}

// Shows reports whether the object is the result of a write, or proves that it can no longer land.
func (o Object) Shows(write Write) bool { return o.UID == write.UID && o.Version > write.Base }

// Observation is a tenant's objects as one observer has them at one moment. It may lag.
type Observation struct {
	// Reached has the version up to which each resource is known. One that is missing is not known at all.
	Reached map[string]uint64
	Objects map[Slot]Object
	// Deleted has the versions at which objects were lately seen to go.
	Deleted map[types.UID]uint64
}

// Settle sets Used from an observation, and drops the reservations that it
// shows or whose IDs are lapsed. A reservation has lapsed if its request's
// deadline had passed before a consistent read did not show it.
func (l *Ledger) Settle(limit Amounts, seen Observation, lapsed map[string]bool) error {
	for resource, needed := range l.Seen {
		if reached, known := seen.Reached[resource]; known && reached < needed {
			return ErrBehind
		}
	}
	if _, known := seen.Reached[Namespaces]; !known {
		return ErrBehind
	}
	l.Used = Amounts{}
	for name := range limit {
		resource, _ := v1alpha1.QuotaResource(name)
		if _, known := seen.Reached[resource.String()]; known {
			l.Used[name] = count(0)
		}
	}
	for _, object := range seen.Objects {
		AddTo(l.Used, Only(object.Usage, l.Used))
	}
	l.Reservations = slices.DeleteFunc(l.Reservations, func(r Reservation) bool {
		return lapsed[r.ID] || l.absorb(r.Write, seen)
	})

	// An object that already exists is not charged twice; if it goes, the charge is back.
	covered := map[Slot]Amounts{}
	for i, r := range l.Reservations {
		if covered[r.Slot] == nil {
			covered[r.Slot] = Amounts{}
			AddTo(covered[r.Slot], seen.Objects[r.Slot].Usage)
		}
		l.Reservations[i].Extra = Beyond(r.Want, covered[r.Slot])
		AddTo(covered[r.Slot], l.Reservations[i].Extra)
	}
	return nil
}

// absorb reports whether the observation accounts for a write, and if so makes every later one do so too.
func (l *Ledger) absorb(write Write, seen Observation) bool {
	version, deleted := seen.Deleted[write.UID]
	if object := seen.Objects[write.Slot]; object.Shows(write) {
		version = object.Version
	} else if !deleted {
		return false
	}
	if l.Seen == nil {
		l.Seen = map[string]uint64{}
	}
	l.Seen[write.Resource] = max(l.Seen[write.Resource], version)
	l.Seen[Namespaces] = max(l.Seen[Namespaces],
		seen.Objects[Slot{Resource: Namespaces, Name: write.Namespace}].Version)
	return true
}
