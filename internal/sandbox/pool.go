// Package sandbox runs tenants' Rego in child processes of this binary. It decides
// which child keeps a tenant's policies compiled, whose job runs next, and when to kill a child.
package sandbox

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/policies/rego"
)

const (
	// A review has up to two jobs. With these waits, both fit in the API server's 3-second timeout for authorization.
	maxWait           = 1500 * time.Millisecond
	maxUnenforcedWait = 250 * time.Millisecond
	// After maxRun a child cancels the evaluation. If it is still running after grace more, the server kills it.
	maxRun = 500 * time.Millisecond
	grace  = 100 * time.Millisecond
	// runawayCost is added to the time charged for a job that had to be stopped.
	runawayCost = time.Second

	maxJobBytes = 16 << 20
)

var (
	errBusy      = errors.New("too many reviews are waiting for this tenant's policies")
	errCompiling = errors.New("the tenant's policies are still being compiled")
	errTooLarge  = errors.New("the review and the inventory are larger than 16 MiB")
	errNoChild   = errors.New("tenantgate cannot start its sandbox")
)

// Meters limit the time that each tenant's jobs may use. They are separate for two reasons: a policy that only warns or
// audits cannot use up the time of the enforced ones, and an owner can still fix a policy that has used up its time.
// Any of them may be nil.
type Meters struct{ Enforcing, Unenforced, Compiling *budget.Meter }

func (m Meters) of(job *rego.Job) *budget.Meter {
	switch {
	case job.Input == nil:
		return m.Compiling
	case job.Unenforced:
		return m.Unenforced
	}
	return m.Enforcing
}

// Pool implements rego.Sandbox. A tenant runs one job at a time, so tenants take turns however many jobs each has.
type Pool struct {
	// Meters must be set before the first job.
	Meters Meters

	log     *slog.Logger
	workers []*worker
	// cold queues the residents whose policies must be compiled in the background.
	cold    workqueue.TypedDelayingInterface[*resident]
	warming sync.WaitGroup

	mu        sync.Mutex
	residents map[residentKey]*resident
	// quarantine is the worker that all suspects share, or nil.
	quarantine *worker
}

// New returns a pool, which starts its children when they are first needed. Close it after use.
func New(workers int, log *slog.Logger) *Pool {
	p := &Pool{log: log, cold: workqueue.NewTypedDelayingQueue[*resident](), residents: map[residentKey]*resident{}}
	for range workers {
		p.workers = append(p.workers, &worker{turn: make(chan struct{}, 1), residents: map[*resident]struct{}{}})
	}
	p.warming.Go(p.warm)
	return p
}

// Close waits for the jobs under way, and ends the children. Later jobs are refused.
func (p *Pool) Close() {
	p.cold.ShutDown()
	p.warming.Wait()
	for _, w := range p.workers {
		w.turn <- struct{}{}
		w.child.kill()
	}
}

// RunJob implements rego.Sandbox.
func (p *Pool) RunJob(ctx context.Context, tenant string, job *rego.Job) ([]rego.Outcome, error) {
	return p.runJob(ctx, tenant, job, p.Meters)
}

// Unmetered returns a Sandbox that charges no tenant. It is for the operator's work, such as checking a policy file.
func (p *Pool) Unmetered() rego.Sandbox { return unmetered{p} }

type unmetered struct{ pool *Pool }

func (u unmetered) RunJob(ctx context.Context, tenant string, job *rego.Job) ([]rego.Outcome, error) {
	return u.pool.runJob(ctx, tenant, job, Meters{})
}

func (p *Pool) runJob(ctx context.Context, tenant string, job *rego.Job, meters Meters) ([]rego.Outcome, error) {
	if size(job) > maxJobBytes {
		return nil, errTooLarge
	}
	if err := meters.of(job).Check(tenant); err != nil {
		return nil, err
	}
	patience := maxWait
	if job.Unenforced {
		patience = maxUnenforcedWait
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	r := p.resident(residentKey{tenant, job.Unenforced})
	if !enter(ctx, r.turn) {
		return nil, errBusy
	}
	defer func() { <-r.turn }()
	for waitErr := errBusy; ; waitErr = errCompiling {
		// The jobs that ran while this one waited may have used up the tenant's time.
		if err := meters.of(job).Check(tenant); err != nil {
			return nil, err
		}
		primary := p.primaryOf(r)
		if !enter(ctx, primary.turn) {
			return nil, waitErr
		}
		answer, err := p.step(primary, r, request{Job: job}, meters)
		if err != nil || !answer.Compiled {
			return answer.Outcomes, err
		}
		if err := meters.Compiling.Check(tenant); err != nil {
			return nil, err
		}
		if job.Input != nil {
			p.cold.Add(r) // keep compiling in the background, in case this review times out
		}
	}
}

// step has a worker compile one policy, or run a job whose policies are all compiled. It releases w.turn.
func (p *Pool) step(w *worker, r *resident, ask request, meters Meters) (answer reply, err error) {
	defer func() { <-w.turn }()
	if w.child == nil || w.child.hasExited() {
		w.child.kill()
		if w.child, err = startChild(); err != nil {
			p.log.Error("cannot start a sandbox", "cause", err)
			return reply{}, errNoChild
		}
	}
	start := time.Now()
	ask.Resident = r.residentKey
	answer, err = w.child.run(ask)
	took, meter := time.Since(start), meters.of(ask.Job)
	switch {
	case err != nil || answer.Bloated:
		p.log.Info("a tenant's Rego used up a sandbox", "tenant", r.Tenant, "cause", err)
		took += runawayCost
		p.blameForKill(r, w)
		// Start the next child during this tenant's turn, so that no other tenant's job has to start it.
		w.child.kill()
		w.child, _ = startChild() // on failure, the next job tries again and reports the error
	case answer.Compiled:
		meter = meters.Compiling
	case answer.TimedOut:
		took, err = took+runawayCost, errTimeout
		p.blameForDelay(r, true)
	case took > slowJob:
		p.blameForDelay(r, false)
	}
	meter.Charge(r.Tenant, took)
	return answer, err
}

func enter(ctx context.Context, lane chan<- struct{}) bool {
	if ctx.Err() != nil {
		return false
	}
	select {
	case lane <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func size(job *rego.Job) int {
	total := len(job.Input)
	for _, item := range job.Inventory {
		total += len(item.JSON)
	}
	return total
}
