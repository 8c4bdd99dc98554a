package admission

import (
	"fmt"
	"sync"

	securityapi "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

var securityChecks = sync.OnceValues(func() (policy.Evaluator, error) {
	return policy.NewEvaluator(policy.DefaultChecks(), nil)
})

// podSecurity stands in for the API server's Pod Security admission while a namespace's labels are below its
// tenant's level. Only the leader raises them, and there may be no leader.
func podSecurity(r *request) error {
	addsContainers := r.creates() && r.SubResource == "" || r.SubResource == "ephemeralcontainers"
	if !addsContainers || !r.place.IsTenantNamespace() {
		return nil
	}
	floor, labels := r.place.Tenant.PodSecurity(), r.place.Namespace.Labels
	if floor.MetBy(labels[v1alpha1.PodSecurityEnforceLabel]) &&
		floor.AllowsVersion(labels[v1alpha1.PodSecurityVersionLabel]) {
		return nil
	}
	pod, err := r.readPod()
	if err != nil {
		return err
	}
	checks, err := securityChecks()
	if err != nil {
		return err
	}
	level := securityapi.LevelVersion{Level: securityapi.Level(floor), Version: securityapi.LatestVersion()}
	if result := policy.AggregateCheckResults(checks.EvaluatePod(level, &pod.ObjectMeta, &pod.Spec)); !result.Allowed {
		violations := fmt.Sprintf("%.2000s", result.ForbiddenDetail())
		return refusal.PodSecurityViolated.With(level.String(), r.place.Tenant.Name, violations)
	}
	return nil
}
