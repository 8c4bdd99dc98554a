package sandbox

import (
	"errors"

	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/policies/rego"
)

// Prepare compiles a tenant's policies in the background, so that no review waits for the compiler. It does not block.
// The job has no input, and holds either all of the tenant's enforced policies or all of the others.
func (p *Pool) Prepare(tenant string, policies *rego.Job) {
	key := residentKey{tenant, policies.Unenforced}
	if len(policies.Tasks) == 0 {
		p.dismiss(key)
		return
	}
	r := p.resident(key)
	p.mu.Lock()
	defer p.mu.Unlock()
	r.policies = policies
	p.cold.Add(r)
}

// dismiss takes a resident out of its workers. It keeps the record, so that a suspect stays one. The children drop the
// resident's programs when they need the memory.
func (p *Pool) dismiss(key residentKey) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if r := p.residents[key]; r != nil {
		r.policies, r.standby = nil, nil
		p.move(r, nil)
	}
}

// warm compiles one policy at a time, so that tenants take turns and it uses at most one processor.
func (p *Pool) warm() {
	for {
		r, closed := p.cold.Get()
		if closed || p.cold.ShuttingDown() {
			return
		}
		if refusal, spent := errors.AsType[*budget.Refusal](p.Meters.Compiling.Check(r.Tenant)); spent {
			p.cold.AddAfter(r, refusal.Wait)
		} else if p.compileNext(r) {
			p.cold.Add(r)
		}
		p.cold.Done(r)
	}
}

// compileNext compiles one policy, and reports whether there may be more. It compiles in the primary first. Code that
// kills a child then makes its tenant a suspect, and never reaches the standby.
func (p *Pool) compileNext(r *resident) bool {
	p.mu.Lock()
	policies := r.policies
	p.mu.Unlock()
	if policies == nil {
		return false
	}
	for _, find := range []func(*resident) *worker{p.primaryOf, p.standbyOf} {
		w := find(r)
		if w == nil {
			break
		}
		w.turn <- struct{}{}
		answer, err := p.step(w, r, request{Job: policies, IsAll: true}, p.Meters)
		if err != nil || answer.Compiled {
			return err == nil && !answer.Bloated
		}
	}
	return false
}
