package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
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

// putEffectiveCondition sets the Effective condition if some part of the object has no effect, and otherwise removes
// it.
func putEffectiveCondition(object client.Object, conditions *[]metav1.Condition, ignoredParts []string) (changed bool) {
	if len(ignoredParts) == 0 {
		return meta.RemoveStatusCondition(conditions, v1alpha1.ConditionEffective)
	}
	return putCondition(object, conditions, v1alpha1.ConditionEffective,
		notReady("PartlyIgnored", strings.Join(ignoredParts, "; ")))
}

// stalledReasons are the reasons for not being ready that only a change to the object can mend.
var stalledReasons = []string{"Invalid", "DefinedTwice", "OverLimit"}

// putReady sets what the health checks of GitOps tools read: observedGeneration, Ready, and Stalled while it is true.
func putReady(
	object client.Object, observed *int64, conditions *[]metav1.Condition, condition metav1.Condition,
) (changed bool) {
	changed, *observed = *observed != object.GetGeneration(), object.GetGeneration()
	changed = putCondition(object, conditions, v1alpha1.ConditionReady, condition) || changed
	if !slices.Contains(stalledReasons, condition.Reason) {
		return meta.RemoveStatusCondition(conditions, v1alpha1.ConditionStalled) || changed
	}
	condition.Status = metav1.ConditionTrue
	return putCondition(object, conditions, v1alpha1.ConditionStalled, condition) || changed
}

// setReady patches the status if putReady changes it. observed and conditions must point into object.
func (c *Controller) setReady(
	ctx context.Context, object client.Object, observed *int64, conditions *[]metav1.Condition, ready metav1.Condition,
) error {
	return c.patchStatus(ctx, object, func() bool { return putReady(object, observed, conditions, ready) })
}

func putCondition(
	object client.Object, conditions *[]metav1.Condition, kind string, condition metav1.Condition,
) (changed bool) {
	condition.Type, condition.ObservedGeneration = kind, object.GetGeneration()
	return meta.SetStatusCondition(conditions, condition)
}

// patchStatus patches the status if edit changed it. It uses optimistic locking, because a merge patch replaces the
// whole list of conditions, and two loops write that list.
func (c *Controller) patchStatus(ctx context.Context, object client.Object, edit func() (changed bool)) error {
	before, _ := object.DeepCopyObject().(client.Object)
	if !edit() {
		return nil
	}
	return client.IgnoreNotFound(
		c.Client.Status().Patch(ctx, object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
}
