package service

import (
	"cmp"
	"context"
	"encoding/json"
	"runtime"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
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

// followTenants compiles a tenant's Rego when it changes, and drops the budgets of a deleted tenant.
func (s *State) followTenants(ctx context.Context) {
	prepare := func(snapshot *tenancy.Snapshot, tenant string) {
		if tenant == "" || tenant == v1alpha1.SystemTenant {
			return
		}
		for _, job := range snapshot.Rego().CompileJobs(v1alpha1.Home(tenant)) {
			s.pool.Prepare(tenant, job)
		}
	}
	s.Watch(ctx, func(change state.Change) {
		switch key := change.Key; {
		case key.Kind == state.RegoKind:
			prepare(change.After, tenancy.Author(key.Namespace))
		case key.Kind == state.TenantKind && change.After.Tenant(key.Name) == nil:
			s.accounts.forget(key.Name)
		}
	})
	// The watches have not started, so these are the Tenants of the policy files.
	for tenant := range s.Latest().Tenants() {
		prepare(s.Latest(), tenant.Name)
	}
}

// reportThrottled records in a Tenant's status that this replica has throttled it. The leader turns that record into
// a condition.
func (s *State) reportThrottled(ctx context.Context, cfg Config) error {
	log := cfg.Log
	for {
		var n notice
		select {
		case <-ctx.Done():
			return nil
		case n = <-s.accounts.throttled:
		}
		log.Warn("a tenant has used up a time budget, and is throttled", "tenant", n.tenant, "share", n.share)
		if s.cluster == nil || cfg.Serving.IsGatewayAlone() {
			continue
		}
		tenant := &v1alpha1.Tenant{ObjectMeta: metav1.ObjectMeta{Name: n.tenant}}
		patch, _ := json.Marshal(struct { // strings and a time always encode
			Status v1alpha1.TenantStatus `json:"status"`
		}{v1alpha1.TenantStatus{LastThrottled: &v1alpha1.Throttling{Time: metav1.Now(), Share: n.share}}})
		call, cancel := context.WithTimeout(ctx, 10*time.Second)
		// A Tenant from a policy file is not found in the cluster.
		if err := client.IgnoreNotFound(
			s.cluster.Client.Status().Patch(call, tenant, client.RawPatch(types.MergePatchType, patch))); err != nil {
			log.Warn("could not record throttling in the Tenant's status", "tenant", n.tenant, "cause", err)
		}
		cancel()
	}
}
