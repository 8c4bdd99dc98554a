package sandbox

import (
	"time"

	"github.com/tenantgate/tenantgate/policies/rego"
)

// This file decides which worker runs a tenant's policies.
//
// The policies stay compiled in one worker, their primary. If other tenants share that worker, a standby worker keeps
// the policies compiled too, and takes over when the primary's child is killed. A tenant whose policies kill a child or
// run slowly becomes a suspect for a while. All suspects share one worker, the quarantine.

const (
	// A tenant becomes a suspect for slowFor if a job times out, or if two jobs within slowFor each exceed slowJob.
	slowJob = 200 * time.Millisecond
	slowFor = 30 * time.Second
	// killerFor is how long a tenant stays a suspect after a child had to be killed because of its policies.
	killerFor = 10 * time.Minute
)

// worker is a slot for one child process. It outlives the children that are killed.
type worker struct {
	// turn is a lock that is held while the child works. It guards child, which is nil until it is first needed.
	turn  chan struct{}
	child *child
	// residents holds the residents whose primary is this worker.
	residents map[*resident]struct{}
}

// residentKey separates the policies that only warn or audit from the enforced ones, which they must not delay.
type residentKey struct {
	Tenant     string
	Unenforced bool
}

// resident is a group of one tenant's policies: either the enforced ones, or all the others.
type resident struct {
	residentKey
	// turn is a lock that is held while one of the resident's jobs runs. Pool.mu guards the fields below it.
	turn chan struct{}

	primary, standby          *worker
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

func (p *Pool) primaryOf(r *resident) *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch isSuspect := time.Now().Before(r.suspectUntil); {
	case isSuspect:
		p.isolate(r)
	case r.primary == nil:
		p.move(r, p.emptiest(nil))
	case r.primary == p.quarantine && len(r.primary.residents) == 1:
		p.quarantine = nil
	case r.primary == p.quarantine:
		p.move(r, p.emptiest(nil))
	}
	return r.primary
}

// standbyOf returns the resident's standby. A suspect has none. Neither has a resident that is alone in its primary,
// because no other tenant could kill that child.
func (p *Pool) standbyOf(r *resident) *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case r.primary == nil || r.primary == p.quarantine || len(r.primary.residents) == 1:
		r.standby = nil
	case r.standby == nil || r.standby == r.primary || r.standby == p.quarantine:
		r.standby = p.emptiest(r.primary)
	}
	return r.standby
}

// emptiest returns the worker with the fewest residents, or nil. It skips the quarantine, unless there is no other.
func (p *Pool) emptiest(except *worker) (found *worker) {
	for _, w := range p.workers {
		isOpen := w != except && (w != p.quarantine || len(p.workers) == 1)
		if isOpen && (found == nil || len(w.residents) < len(found.residents)) {
			found = w
		}
	}
	return found
}

// move makes a worker the resident's primary. With a nil worker, the resident has no primary.
func (p *Pool) move(r *resident, to *worker) {
	if from := r.primary; from != nil {
		delete(from.residents, r)
		if from == p.quarantine && len(from.residents) == 0 {
			p.quarantine = nil
		}
	}
	r.primary = to
	if to == nil {
		return
	}
	// A resident that was alone in that worker now needs a standby.
	if len(to.residents) == 1 {
		for other := range to.residents {
			p.cold.Add(other)
		}
	}
	to.residents[r] = struct{}{}
	p.cold.Add(r)
}

// isolate moves a suspect to the quarantine. If there is no quarantine yet, the suspect's primary becomes it, and the
// other residents move out.
func (p *Pool) isolate(suspect *resident) {
	if suspect.primary == nil {
		p.move(suspect, p.emptiest(nil))
	}
	if p.quarantine == nil {
		p.quarantine = suspect.primary
		p.evacuate(suspect.primary, suspect)
	}
	if suspect.primary != p.quarantine {
		p.move(suspect, p.quarantine)
	}
}

// evacuate moves all residents but one out of a worker. Each goes to its standby if it can, where its policies are
// already compiled.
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

func (p *Pool) blameForDelay(r *resident, timedOut bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	isSuspect := timedOut || time.Since(r.lastSlowJob) < slowFor
	until := time.Now().Add(slowFor)
	if isSuspect && until.After(r.suspectUntil) {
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
