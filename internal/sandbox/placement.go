package sandbox

import (
	"time"

	"github.com/tenantgate/tenantgate/policies/rego"
)

// A tenant's policies stay compiled in one worker, their home. If they share it with others, a second worker keeps
// them compiled too, and takes over when the first is killed. A tenant that kills a child or holds one up is a
// suspect for a while, and all suspects share one worker.

const (
	// A second job within slowFor that takes slowJob makes a suspect, and so does one that runs out of time.
	slowJob = 200 * time.Millisecond
	slowFor = 30 * time.Second
	// killerFor is how long a tenant that has cost a child stays a suspect.
	killerFor = 10 * time.Minute
)

// worker is the place of one child.
type worker struct {
	// turn is full while the child works. It guards child, which is nil until it is needed.
	turn  chan struct{}
	child *child
	// residents have their home here.
	residents map[*resident]struct{}
}

// residentKey keeps policies on trial apart from the enforcing ones, which they must not hold up.
type residentKey struct {
	Tenant     string
	Unenforced bool
}

// resident is one tenant's enforcing policies, or the rest of them.
type resident struct {
	residentKey
	// turn is full while one of its jobs runs. The pool's lock guards what follows.
	turn chan struct{}

	home, standby             *worker
	policies                  *rego.Job
	suspectUntil, lastSlowJob time.Time
}

func (p *Pool) resident(key residentKey) *resident {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.residents[key] == nil {
		p.residents[key] = &resident{residentKey: key, turn: make(chan struct{}, 1)}
	}
	return p.residents[key]
}

func (p *Pool) homeOf(r *resident) *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch isSuspect := time.Now().Before(r.suspectUntil); {
	case isSuspect:
		p.isolate(r)
	case r.home == nil:
		p.move(r, p.emptiest(nil))
	case r.home == p.quarantine && len(r.home.residents) == 1:
		p.quarantine = nil
	case r.home == p.quarantine:
		p.move(r, p.emptiest(nil))
	}
	return r.home
}

// standbyOf returns nil for a resident whose home no other tenant could kill, and for a suspect.
func (p *Pool) standbyOf(r *resident) *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case r.home == nil || r.home == p.quarantine || len(r.home.residents) == 1:
		r.standby = nil
	case r.standby == nil || r.standby == r.home || r.standby == p.quarantine:
		r.standby = p.emptiest(r.home)
	}
	return r.standby
}

// emptiest returns a worker for a resident that is no suspect, or nil. The only worker serves everybody.
func (p *Pool) emptiest(except *worker) (found *worker) {
	for _, w := range p.workers {
		isOpen := w != except && (w != p.quarantine || len(p.workers) == 1)
		if isOpen && (found == nil || len(w.residents) < len(found.residents)) {
			found = w
		}
	}
	return found
}

// move gives a resident another home, or none.
func (p *Pool) move(r *resident, to *worker) {
	if from := r.home; from != nil {
		delete(from.residents, r)
		if from == p.quarantine && len(from.residents) == 0 {
			p.quarantine = nil
		}
	}
	if r.home = to; to == nil {
		return
	}
	// One that was alone there now needs a standby.
	if len(to.residents) == 1 {
		for other := range to.residents {
			p.cold.Add(other)
		}
	}
	to.residents[r] = struct{}{}
	p.cold.Add(r)
}

// isolate puts a suspect in quarantine. If there is none yet, its home becomes that and the others leave.
func (p *Pool) isolate(suspect *resident) {
	if suspect.home == nil {
		p.move(suspect, p.emptiest(nil))
	}
	if p.quarantine == nil {
		p.quarantine = suspect.home
		p.evacuate(suspect.home, suspect)
	}
	if suspect.home != p.quarantine {
		p.move(suspect, p.quarantine)
	}
}

// evacuate moves all residents but one to where their policies are compiled already, if there is such a worker.
func (p *Pool) evacuate(from *worker, except *resident) {
	for r := range from.residents {
		to := r.standby
		if to == nil || to == from || to == p.quarantine {
			to = p.emptiest(from)
		}
		if r != except && to != nil {
			p.move(r, to)
		}
	}
}

func (p *Pool) blameForDelay(r *resident, ranOut bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if until := time.Now().Add(slowFor); (ranOut || time.Since(r.lastSlowJob) < slowFor) &&
		until.After(r.suspectUntil) {
		r.suspectUntil = until
		p.isolate(r)
	}
	r.lastSlowJob = time.Now()
}

func (p *Pool) blameForKill(killer *resident, killed *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	killer.suspectUntil = time.Now().Add(killerFor)
	if killed != p.quarantine {
		p.evacuate(killed, killer)
		for _, r := range p.residents {
			if r.standby == killed {
				p.cold.Add(r)
			}
		}
	}
	p.isolate(killer)
}
