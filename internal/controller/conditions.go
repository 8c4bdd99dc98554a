package controller

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

var ready = metav1.Condition{Status: metav1.ConditionTrue, Reason: "InEffect"}

func notReady(reason, message string) metav1.Condition {
	return metav1.Condition{Status: metav1.ConditionFalse, Reason: reason, Message: fmt.Sprintf("%.2000s", message)}
}

func faultCondition(fault error) metav1.Condition {
	if errors.Is(fault, state.ErrDefinedTwice) {
		return notReady("DefinedTwice", fault.Error())
	}
	return notReady("Invalid", fault.Error())
}

// tenantCondition names no other tenant, since members can read it.
func tenantCondition(snapshot *tenancy.Snapshot, tenant *tenancy.Tenant) metav1.Condition {
	contested, rival := snapshot.Contested(tenant.Name, tenant.Spec.Identities)
	home := snapshot.Namespace(v1alpha1.Home(tenant.Name))
	broken := firstBroken(snapshot, tenant.Name)
	ceilingFault := snapshot.FaultOf(tenancy.Object{Kind: state.ClusterRoleKind, Name: tenant.Spec.Ceiling})
	switch {
	case tenant.Broken != nil:
		return faultCondition(tenant.Broken)
	case rival != nil:
		return notReady("IdentityClaimedTwice",
			fmt.Sprintf("another Tenant lists spec.identities[%d] too, so it signs nobody in: remove it from one",
				contested))
	case tenant.IsSystem():
		return ready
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
			fmt.Sprintf("all is denied in its namespaces because of ClusterRole %q: %v", tenant.Spec.Ceiling,
				ceilingFault))
	case tenant.Spec.Ceiling != "" && snapshot.Role("", tenant.Spec.Ceiling) == nil:
		return notReady("CeilingMissing",
			fmt.Sprintf("ClusterRole %q does not exist, so all is denied in its namespaces", tenant.Spec.Ceiling))
	case tenant.Spec.Suspended:
		return notReady("Suspended", "spec.suspended is set")
	case tenant.IsStopped():
		return notReady("Suspended", "the tenant of its creator is suspended or gone")
	}
	return ready
}

// firstBroken returns a broken namespace that has the tenant's label, or nil.
func firstBroken(snapshot *tenancy.Snapshot, tenant string) (first *tenancy.Namespace) {
	for namespace := range snapshot.NamespacesOf("") {
		if namespace.Labels[v1alpha1.TenantKey] == tenant && (first == nil || namespace.Name < first.Name) {
			first = namespace
		}
	}
	return first
}

// throttledFor is how long the condition WithinShare outlasts the last report of a replica.
const throttledFor = 2 * budget.NoticeEvery

// putShareCondition returns when the condition must be looked at again, or 0.
func putShareCondition(tenant *v1alpha1.Tenant) time.Duration {
	last := tenant.Status.LastThrottled
	if last == nil || time.Since(last.Time.Time) >= throttledFor {
		meta.RemoveStatusCondition(&tenant.Status.Conditions, v1alpha1.ConditionWithinShare)
		return 0
	}
	putCondition(tenant, &tenant.Status.Conditions, v1alpha1.ConditionWithinShare, notReady("Throttled", fmt.Sprintf(
		"it has spent its share of time for %s, so some requests are refused for a few seconds: send fewer, make its "+
			"policies cheaper, or ask the cluster's operator to raise spec.reviewMillisPerSecond or "+
			"spec.regoMillisPerSecond", last.Share)))
	return throttledFor - time.Since(last.Time.Time) + time.Millisecond
}

// putEffective keeps that condition only while some part of the object has no effect.
func putEffective(object client.Object, conditions *[]metav1.Condition, ignoredParts []string) (changed bool) {
	if len(ignoredParts) == 0 {
		return meta.RemoveStatusCondition(conditions, v1alpha1.ConditionEffective)
	}
	return putCondition(object, conditions, v1alpha1.ConditionEffective,
		notReady("PartlyIgnored", strings.Join(ignoredParts, "; ")))
}

// setCondition writes nothing if nothing changed. conditions points into object.
func (c *Controller) setCondition(
	ctx context.Context, object client.Object, conditions *[]metav1.Condition, kind string, condition metav1.Condition,
) error {
	return c.editStatus(ctx, object, func() bool { return putCondition(object, conditions, kind, condition) })
}

func putCondition(
	object client.Object, conditions *[]metav1.Condition, kind string, condition metav1.Condition,
) (changed bool) {
	condition.Type, condition.ObservedGeneration = kind, object.GetGeneration()
	return meta.SetStatusCondition(conditions, condition)
}

// editStatus takes the lock because a patch replaces the whole list, which two loops write.
func (c *Controller) editStatus(ctx context.Context, object client.Object, edit func() (changed bool)) error {
	before, _ := object.DeepCopyObject().(client.Object)
	if !edit() {
		return nil
	}
	return client.IgnoreNotFound(
		c.Client.Status().Patch(ctx, object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
}
