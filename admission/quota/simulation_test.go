package quota_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tenantgate/tenantgate/admission/quota"
)

const (
	cpu      = "requests.cpu"
	most     = 12
	deadline = 40
)

func cores(n int) quota.Amounts {
	return quota.Amounts{cpu: *resource.NewQuantity(int64(n), resource.DecimalSI)}
}

func coresIn(amounts quota.Amounts) int64 { return new(amounts[cpu]).Value() }

// simulation is an API server, one ledger, and replicas and leaders that each
// work from what they read some steps ago.
type simulation struct {
	*rand.Rand
	now, ids int
	// history has the objects at each version; a version is its index.
	history []quota.Observation

	ledger  *quota.Ledger
	version int

	// later has what is under way. A crash is a step that never runs.
	later   []func()
	leaders [2]leader
	landed  int
}

type leader struct {
	// reached is how far its observer has got.
	reached   int
	firstSeen map[string]int
}

func (s *simulation) truth() quota.Observation { return s.history[len(s.history)-1] }

func (s *simulation) used() (total int64) {
	for _, object := range s.truth().Objects {
		total += coresIn(object.Usage)
	}
	return total
}

// store puts an object in a slot, or with no UID empties it.
func (s *simulation) store(slot quota.Slot, uid types.UID, usage quota.Amounts) {
	at := uint64(len(s.history))
	next := quota.Observation{
		Reached: map[string]uint64{"pods": at, quota.Namespaces: at}, Objects: maps.Clone(s.truth().Objects),
	}
	if uid == "" {
		next.Deleted = map[types.UID]uint64{next.Objects[slot].UID: at} // remembered only briefly
		delete(next.Objects, slot)
	} else {
		next.Objects[slot] = quota.Object{UID: uid, Version: at, Usage: usage}
	}
	s.history = append(s.history, next)
}

func (s *simulation) slot() quota.Slot {
	return quota.Slot{Resource: "pods", Name: fmt.Sprint(s.IntN(10))}
}

// swapLater reads the ledger now, and stores the edit some steps on unless it has changed by then.
func (s *simulation) swapLater(edit func(*quota.Ledger) error, then func()) {
	ledger, read := s.ledger.Clone(), s.version
	if edit(ledger) == nil {
		s.later = append(s.later, func() {
			if s.version == read {
				s.ledger, s.version = ledger, read+1
				then()
			}
		})
	}
}

// write admits a create, or a resize in either direction.
func (s *simulation) write(update bool) {
	s.ids++
	slot, want, started := s.slot(), cores(1+s.IntN(4)), s.now
	old := s.truth().Objects[slot]
	r := quota.Reservation{
		ID: fmt.Sprint(s.ids), Want: want, Extra: want,
		Write: quota.Write{Slot: slot, UID: types.UID(fmt.Sprint(s.ids))},
	}
	if update {
		r.Write, r.Extra = quota.Write{
			Slot: slot, UID: old.UID, Base: old.Version, Update: true,
		}, quota.Beyond(want, old.Usage)
	}
	land := func() {
		s.later = append(s.later, func() {
			if current := s.truth().Objects[slot]; s.now-started < deadline && r.UID != "" &&
				current.Version == r.Base {
				s.store(slot, r.UID, want)
				s.landed++
			}
		})
	}
	if len(r.Extra) == 0 {
		land()
		return
	}
	s.swapLater(func(ledger *quota.Ledger) error { return ledger.Reserve(cores(most), r) }, land)
}

func (s *simulation) settle(l *leader) {
	lapsed := map[string]bool{}
	for _, r := range s.ledger.Reservations {
		if _, seen := l.firstSeen[r.ID]; !seen {
			l.firstSeen[r.ID] = s.now
		}
		lapsed[r.ID] = s.now-l.firstSeen[r.ID] >= deadline && !s.truth().Objects[r.Slot].Shows(r.Write)
	}
	s.swapLater(func(ledger *quota.Ledger) error { return ledger.Settle(cores(most), s.history[l.reached], lapsed) },
		func() {})
}

func (s *simulation) step() {
	s.now++
	l := &s.leaders[s.IntN(2)] // two believe that they lead
	switch roll := s.IntN(100); {
	case roll < 22:
		s.write(roll < 8)
	case roll < 26:
		s.store(s.slot(), "", nil)
	case roll < 34:
		l.reached = min(l.reached+s.IntN(8), len(s.history)-1)
	case roll < 35: // it crashes, and its successor lists from a stale cache
		*l = leader{s.IntN(len(s.history)), map[string]int{}}
	case roll < 37:
		l.reached = len(s.history) - 1
	case roll < 47:
		s.settle(l)
	case len(s.later) > 0:
		i := s.IntN(len(s.later))
		next := s.later[i]
		if s.later = slices.Delete(s.later, i, i+1); roll < 96 {
			next()
		}
	}
}

func TestLedgerNeverPassesTheLimitAndConverges(t *testing.T) {
	landed, full := 0, 0
	for seed := range uint64(200) {
		s := &simulation{
			Rand: rand.New(rand.NewPCG(seed, 0)), ledger: &quota.Ledger{},
			history: []quota.Observation{{Objects: map[quota.Slot]quota.Object{}}},
		}
		s.leaders = [2]leader{{firstSeen: map[string]int{}}, {firstSeen: map[string]int{}}}
		for range 2000 {
			if s.step(); s.used() > most || s.used() > new(s.ledger.Held(cpu)).Value() {
				t.Fatalf("seed %d, step %d: %d cores are used; the ledger is %+v", seed, s.now, s.used(), s.ledger)
			}
			if s.used() == most {
				full++
			}
		}
		s.leaders[0].reached = len(s.history) - 1
		for range 2 {
			s.later, s.now = nil, s.now+deadline
			s.settle(&s.leaders[0])
			s.later[0]()
		}
		if len(s.ledger.Reservations) > 0 || coresIn(s.ledger.Used) != s.used() {
			t.Fatalf("seed %d: %d cores are used, and the ledger ends as %+v", seed, s.used(), s.ledger)
		}
		landed += s.landed
	}
	if t.Logf("%d writes landed; the quota was full at %d steps", landed, full); landed < 5000 || full < 1000 {
		t.Error("the simulation is too dull")
	}
}
