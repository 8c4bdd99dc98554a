package controller

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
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
	switch {
	case tenant.Broken != nil:
		return faultCondition(tenant.Broken)
	case rival != nil:
		return notReady("IdentityClaimedTwice", fmt.Sprintf("another Tenant lists spec.identities[%d] too, so it signs nobody in: remove it from one", contested))
	case tenant.IsSystem():
		return ready
	case home == nil:
		return notReady("HomePending", "its home namespace is being created")
	case !home.IsHome():
		return notReady("HomeTaken", fmt.Sprintf("namespace %q exists but is not this tenant's: delete it, or label it %s=%s", home.Name, v1alpha1.TenantKey, tenant.Name))
	case tenant.Spec.Ceiling != "" && snapshot.Role("", tenant.Spec.Ceiling) == nil:
		return notReady("CeilingMissing", fmt.Sprintf("ClusterRole %q does not exist, so all is denied in its namespaces", tenant.Spec.Ceiling))
	case tenant.Spec.Suspended:
		return notReady("Suspended", "spec.suspended is set")
	case tenant.IsStopped():
		return notReady("Suspended", "the tenant of its creator is suspended or gone")
	}
	return ready
}

// setCondition writes nothing if nothing changed. conditions points into object.
func (c *Controller) setCondition(ctx context.Context, object client.Object, conditions *[]metav1.Condition, kind string, condition metav1.Condition) error {
	return c.editStatus(ctx, object, func() bool { return putCondition(object, conditions, kind, condition) })
}

func putCondition(object client.Object, conditions *[]metav1.Condition, kind string, condition metav1.Condition) (changed bool) {
	condition.Type, condition.ObservedGeneration = kind, object.GetGeneration()
	return meta.SetStatusCondition(conditions, condition)
}

// editStatus takes the lock because a patch replaces the whole list, which two loops write.
func (c *Controller) editStatus(ctx context.Context, object client.Object, edit func() (changed bool)) error {
	before, _ := object.DeepCopyObject().(client.Object)
	if !edit() {
		return nil
	}
	return client.IgnoreNotFound(c.Client.Status().Patch(ctx, object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
}
