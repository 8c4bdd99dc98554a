package admission

import (
	"strconv"

	"golang.org/x/time/rate"

	"github.com/tenantgate/tenantgate/api/refusal"
)

// writeRate enforces spec.writesPerSecond. It charges the caller's tenant or team and not the namespace's, so that a
// guest cannot use up its host's writes.
func writeRate(r *request) error {
	tenant := r.view.PayerIn(r.view.Caller, r.namespace)
	perSecond := int(tenant.Spec.WritesPerSecond)
	if perSecond == 0 {
		return nil
	}
	stored, _ := r.limiters.Load(tenant.Name)
	limiter, ok := stored.(*rate.Limiter)
	if !ok {
		stored, _ = r.limiters.LoadOrStore(tenant.Name, rate.NewLimiter(rate.Limit(perSecond), perSecond))
		limiter, _ = stored.(*rate.Limiter)
	}
	if limiter.Burst() != perSecond {
		limiter.SetLimit(rate.Limit(perSecond))
		limiter.SetBurst(perSecond)
	}
	if limiter.Allow() {
		return nil
	}
	return refusal.WriteRateExceeded.With(tenant.Name, strconv.Itoa(perSecond))
}
