package service

import (
	"cmp"
	"runtime"
	"time"

	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/internal/config"
	"github.com/tenantgate/tenantgate/internal/sandbox"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// accounts holds the tenants' time budgets on this replica.
type accounts struct {
	reviews, views, gateway, gatewayBulk *budget.Turns
	gatewayTime                          *budget.Meter
	rego                                 sandbox.Meters
	// throttled queues notices for reportThrottled. A notice is dropped if the queue is full; the meter repeats it.
	throttled chan notice
}

type notice struct{ tenant, share string }

func newAccounts(store *state.Store, policy config.Policy) *accounts {
	a := &accounts{throttled: make(chan notice, 100)}
	spent := func(tenant, share string) {
		select {
		case a.throttled <- notice{tenant, share}:
		default:
		}
	}
	millis := func(byDefault int, own func(*tenancy.Tenant) int32) func(string) time.Duration {
		return func(name string) time.Duration {
			var written int
			if tenant := store.Latest().Tenant(name); tenant != nil {
				written = int(own(tenant))
			}
			return time.Duration(cmp.Or(written, byDefault)) * time.Millisecond
		}
	}
	reviews := budget.Share{
		Field: "spec.reviewMillisPerSecond", Spent: spent,
		PerSecond: millis(policy.TenantReviewMillis, func(t *tenancy.Tenant) int32 {
			return t.Spec.ReviewMillisPerSecond
		}),
	}
	rego := budget.Share{
		Field: "spec.regoMillisPerSecond", Spent: spent,
		PerSecond: millis(policy.TenantRegoMillis, func(t *tenancy.Tenant) int32 {
			return t.Spec.RegoMillisPerSecond
		}),
	}
	meter := func(share budget.Share, name string, burst int) *budget.Meter {
		share.Name, share.Burst = name, burst
		return budget.NewMeter(share)
	}
	a.reviews = budget.NewTurns(meter(reviews, "reviews", 20), max(1, runtime.GOMAXPROCS(0)/2))
	a.views = a.reviews.ChargedTo(meter(reviews, "organizations and projects", 8))
	// The gateway has slots of its own, so that a tenant's reads never delay its reviews.
	a.gatewayTime = meter(reviews, "the gateway", 20)
	a.gateway = budget.NewTurns(a.gatewayTime, max(1, runtime.GOMAXPROCS(0)/2))
	a.gatewayBulk = budget.NewTurns(nil, 4)
	a.rego = sandbox.Meters{
		Enforcing: meter(rego, "Rego", 8), Unenforced: meter(rego, "Rego that is not enforced", 8),
		// This burst is enough to compile a home full of the largest policies at once.
		Compiling: meter(rego, "compiling Rego", 100),
	}
	return a
}

func (a *accounts) forget(tenant string) {
	a.reviews.Forget(tenant)
	a.views.Forget(tenant)
	a.gateway.Forget(tenant)
	a.gatewayBulk.Forget(tenant)
	for _, meter := range []*budget.Meter{a.rego.Enforcing, a.rego.Unenforced, a.rego.Compiling} {
		meter.Forget(tenant)
	}
}
