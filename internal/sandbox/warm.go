package sandbox

import (
	"errors"

	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/policies/rego"
)

// Prepare has a tenant's policies compiled in the background, so that no review waits for that.
// The job has all of them, of one enforcement, and no input. It does not block.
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

// dismiss keeps what is known against a resident. The children forget its policies when they need the room.
func (p *Pool) dismiss(key residentKey) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if r := p.residents[key]; r != nil {
		r.policies, r.standby = nil, nil
		p.move(r, nil)
	}
}

// warm compiles one policy at a time, so that tenants take turns and one processor is enough.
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

// compileNext reports whether there may be more to compile. The home comes first: code that would
// kill a child makes its tenant a suspect there, and never reaches the standby.
func (p *Pool) compileNext(r *resident) bool {
	p.mu.Lock()
	policies := r.policies
	p.mu.Unlock()
	if policies == nil {
		return false
	}
	for _, find := range []func(*resident) *worker{p.homeOf, p.standbyOf} {
		w := find(r)
		if w == nil {
			break
		}
		w.turn <- struct{}{}
		if answer, err := p.step(w, r, request{Job: policies, IsAll: true}, p.Meters); err != nil || answer.Compiled {
			return err == nil && !answer.Bloated
		}
	}
	return false
}
