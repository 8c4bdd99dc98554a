package controller

import (
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// fillStatus sets the status, and reports whether it changed. The quota fields are left to package ledger.
func (t *term) fillStatus(snapshot *tenancy.Snapshot, tenant *tenancy.Tenant, object *v1alpha1.Tenant) bool {
	status, before := &object.Status, object.Status.DeepCopy()
	putReady(object, &status.ObservedGeneration, &status.Conditions, tenantCondition(snapshot, tenant))
	if !tenant.IsSystem() {
		putSettings(status, tenant)
		putLinkedTenants(status, snapshot, tenant)
		status.People = snapshot.People(tenancy.Place{Tenant: tenant})
		distributed := metav1.Condition{Status: metav1.ConditionTrue, Reason: "NoFailure"}
		if fault := t.copiesFault(snapshot, tenant.Name); fault != nil {
			distributed = notReady("Failing", fault.Error())
		}
		putCondition(object, &status.Conditions, v1alpha1.ConditionDistributed, distributed)
		putEffectiveCondition(object, &status.Conditions, t.Store.IgnoredParts(object))
		if requeueAfter := putShareCondition(object); requeueAfter > 0 {
			t.enqueue(tenantsLoop, tenant.Name, requeueAfter)
		}
	}
	return !equality.Semantic.DeepEqual(before, status)
}

// tenantCondition returns the Ready condition. Members can read it, so its message must not name another tenant.
func tenantCondition(snapshot *tenancy.Snapshot, tenant *tenancy.Tenant) metav1.Condition {
	contested, rival := snapshot.Contested(tenant.Name, tenant.Spec.Identities)
	home := snapshot.Namespace(v1alpha1.Home(tenant.Name))
	broken := firstBrokenNamespace(snapshot, tenant.Name)
	ceilingFault := snapshot.FaultOf(tenancy.Object{Kind: state.ClusterRoleKind, Name: tenant.Spec.Ceiling})
	switch {
	case tenant.Broken != nil:
		return faultCondition(tenant.Broken)
	case rival != nil:
		return notReady("IdentityClaimedTwice",
			fmt.Sprintf("another Tenant lists spec.identities[%d] too, so nobody can sign in with that identity: "+
				"remove it from one of the Tenants", contested))
	case tenant.IsSystem():
		return ready
	case tenant.ClassFault() != nil:
		return classCondition(snapshot, tenant)
	case home == nil:
		return notReady("HomePending", "its home namespace is being created")
	case errors.Is(home.Broken, state.ErrDefinedTwice):
		return notReady("DefinedTwice", fmt.Sprintf("its home, namespace %q: %v", home.Name, home.Broken))
	case !home.IsHome():
		return notReady("HomeTaken", fmt.Sprintf(
			"namespace %q exists but is not labelled as this tenant's; if it is the tenant's home, run: "+
				"kubectl label --overwrite namespace %[1]s %s=%s; deleting it would also delete all policy in it",
			home.Name, v1alpha1.TenantKey, tenant.Name))
	case broken != nil:
		return notReady("NamespaceBroken",
			fmt.Sprintf("nothing can be written in namespace %q: %v", broken.Name, broken.Broken))
	case ceilingFault != nil:
		return notReady("CeilingBroken",
			fmt.Sprintf("every request in the tenant's namespaces is denied because of ClusterRole %q: %v",
				tenant.Spec.Ceiling, ceilingFault))
	case tenant.Spec.Ceiling != "" && snapshot.Role("", tenant.Spec.Ceiling) == nil:
		return notReady("CeilingMissing",
			fmt.Sprintf("ClusterRole %q does not exist, so every request in the tenant's namespaces is denied",
				tenant.Spec.Ceiling))
	case tenant.Spec.Suspended:
		return notReady("Suspended", "spec.suspended is set")
	case tenant.IsStopped() && tenant.Spec.Creator == nil:
		return notReady("Suspended", "the tenant of spec.membersFrom is missing or inactive, or has membersFrom itself")
	case tenant.IsStopped():
		return notReady("Suspended", "its creator's tenant is suspended or was deleted")
	case tenant.Spec.ReadOnly:
		return metav1.Condition{Status: metav1.ConditionTrue, Reason: "ReadOnly", Message: "spec.readOnly is set"}
	}
	return ready
}

// firstBrokenNamespace returns the first broken namespace, by name, that has the tenant's label, or nil.
func firstBrokenNamespace(snapshot *tenancy.Snapshot, tenant string) (first *tenancy.Namespace) {
	for namespace := range snapshot.NamespacesOf("") {
		if namespace.Labels[v1alpha1.TenantKey] == tenant && (first == nil || namespace.Name < first.Name) {
			first = namespace
		}
	}
	return first
}

// throttledConditionTTL is how long the WithinShare condition stays after a replica last reported throttling.
const throttledConditionTTL = 2 * budget.NoticeEvery

// putShareCondition sets or removes the WithinShare condition. It returns the time until the condition expires, or 0.
func putShareCondition(tenant *v1alpha1.Tenant) time.Duration {
	last := tenant.Status.LastThrottled
	if last == nil || time.Since(last.Time.Time) >= throttledConditionTTL {
		meta.RemoveStatusCondition(&tenant.Status.Conditions, v1alpha1.ConditionWithinShare)
		return 0
	}
	putCondition(tenant, &tenant.Status.Conditions, v1alpha1.ConditionWithinShare, notReady("Throttled", fmt.Sprintf(
		"it has spent its share of time for %s, so some requests are refused for a few seconds: send fewer, make its "+
			"policies cheaper, or ask the cluster's operator to raise spec.reviewMillisPerSecond or "+
			"spec.regoMillisPerSecond", last.Share)))
	return throttledConditionTTL - time.Since(last.Time.Time) + time.Millisecond
}
