// Package sandbox runs tenants' Rego in child processes of this binary. It
// decides whose job runs next, and when a child must die.
package sandbox

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/tenantgate/tenantgate/policies/rego"
)

const (
	// DefaultWorkers leaves two for the other tenants while the slow ones have theirs.
	DefaultWorkers = 3

	// A review's two jobs, with their waits, are within the API server's 3 seconds for an authorization.
	maxWait           = 1500 * time.Millisecond
	maxUnenforcedWait = 250 * time.Millisecond
	maxRun            = 500 * time.Millisecond

	// A job that costs a child, or a second within slowFor that takes slowJob, makes its tenant slow for slowFor.
	slowJob = 200 * time.Millisecond
	slowFor = 30 * time.Second

	maxJobBytes = 16 << 20
)

var (
	errBusy     = errors.New("too many reviews are waiting for this tenant's policies")
	errTooLarge = errors.New("the review and the inventory are larger than 16 MiB")
	errNoChild  = errors.New("tenantgate cannot start its sandbox")
)

// Pool implements rego.Sandbox. A tenant runs one job at a time, so tenants take
// turns however many jobs each has; and all slow tenants together run one at a time.
type Pool struct {
	log *slog.Logger
	// idle has nil for a child that is not started, so a cluster without tenants' Rego has none.
	idle     chan *child
	slowLane chan struct{}

	mu      sync.Mutex
	tenants map[string]*tenant
}

type tenant struct {
	// turn is full while one of its jobs runs. It also guards the rest.
	turn                   chan struct{}
	slowUntil, lastSlowJob time.Time
}

// New starts no process yet. Close it after use.
func New(workers int, log *slog.Logger) *Pool {
	p := &Pool{log: log, idle: make(chan *child, workers), slowLane: make(chan struct{}, 1), tenants: map[string]*tenant{}}
	for range workers {
		p.idle <- nil
	}
	return p
}

// Close waits for the jobs under way, and ends the children. Later jobs are refused.
func (p *Pool) Close() {
	for range cap(p.idle) {
		(<-p.idle).kill()
	}
}

// RunJob implements rego.Sandbox.
func (p *Pool) RunJob(ctx context.Context, name string, job *rego.Job) ([]rego.Outcome, error) {
	if size(job) > maxJobBytes {
		return nil, errTooLarge
	}
	queue, patience := name, maxWait
	if job.Unenforced {
		queue, patience = name+"/unenforced", maxUnenforcedWait
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	t := p.tenant(queue)
	if !enter(ctx, t.turn) {
		return nil, errBusy
	}
	defer func() { <-t.turn }()
	if time.Now().Before(t.slowUntil) {
		if !enter(ctx, p.slowLane) {
			return nil, errBusy
		}
		defer func() { <-p.slowLane }()
	}
	select {
	case worker := <-p.idle:
		return p.run(worker, name, t, job)
	case <-ctx.Done():
		return nil, errBusy
	}
}

func (p *Pool) run(worker *child, name string, t *tenant, job *rego.Job) (_ []rego.Outcome, err error) {
	defer func() { p.idle <- worker }()
	if worker == nil || worker.hasExited() {
		worker.kill()
		if worker, err = startChild(); err != nil {
			p.log.Error("cannot start a sandbox", "cause", err)
			return nil, errNoChild
		}
	}
	start := time.Now()
	reply, err := worker.run(job)
	spent := err != nil || reply.Bloated
	if spent || time.Since(start) > slowJob {
		if spent || time.Since(t.lastSlowJob) < slowFor {
			t.slowUntil = time.Now().Add(slowFor)
		}
		t.lastSlowJob = time.Now()
	}
	if spent {
		p.log.Info("a tenant's Rego used up a sandbox", "tenant", name, "cause", err)
		// The next child starts in this tenant's turn, so that no other waits for it.
		worker.kill()
		worker, _ = startChild() // the next job tries again, and reports it
	}
	return reply.Outcomes, err
}

func (p *Pool) tenant(name string) *tenant {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.tenants[name] == nil {
		p.tenants[name] = &tenant{turn: make(chan struct{}, 1)}
	}
	return p.tenants[name]
}

func enter(ctx context.Context, lane chan<- struct{}) bool {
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
