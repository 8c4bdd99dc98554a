package quota

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// Namespaces is the resource of Namespaces. An observer needs them to know which objects belong to a tenant.
const Namespaces = "namespaces"

// ErrBehind means that an earlier leader had seen more than this observer has.
var ErrBehind = errors.New("the observer is behind the ledger")

// Object is the part of a stored object that quota needs.
type Object struct {
	UID     types.UID
	Version uint64
	Usage   Amounts
}

// Shows reports whether the object is the result of the write, or proves that the write can no longer succeed.
func (o Object) Shows(write Write) bool { return o.UID == write.UID && o.Version > write.Base }

// Observation holds a tenant's objects as one observer's watches show them at one moment. It may be out of date.
type Observation struct {
	// Reached holds the resourceVersion up to which each resource is known. A resource without an entry is unknown.
	Reached map[string]uint64
	Objects map[Slot]Object
	// Deleted holds the resourceVersion of each recent deletion.
	Deleted map[types.UID]uint64
}

// Settle sets Used from an observation. It drops the reservations whose writes the observation shows, and those whose
// IDs are in lapsed. A reservation has lapsed if a consistent read, made after its request's deadline, did not show
// the write.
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

	// Charge a reservation only for what the stored object does not use already. If that object is deleted, the next
	// Settle charges the whole reservation again.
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

// absorb reports whether the observation includes the write. If so, it raises Seen, so that Settle refuses any later
// observation that does not include the write.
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
	namespace := seen.Objects[Slot{Resource: Namespaces, Name: write.Namespace}]
	l.Seen[Namespaces] = max(l.Seen[Namespaces], namespace.Version)
	return true
}
