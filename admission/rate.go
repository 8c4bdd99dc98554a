package admission

import "golang.org/x/time/rate"

// writeRate charges the caller's own tenant, so that a guest cannot spend its host's writes.
func writeRate(r *request) error {
	tenant := r.view.Caller.Tenant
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
	return retryShortly("tenant %q may make %d writes a second: slow down, or ask the cluster's operator for more",
		tenant.Name, perSecond)
}
