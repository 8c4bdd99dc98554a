package controller

import (
	"context"
	"errors"
	"fmt"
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

// setCondition patches the status if the condition changed. conditions must point into object.
func (c *Controller) setCondition(
	ctx context.Context, object client.Object, conditions *[]metav1.Condition, kind string, condition metav1.Condition,
) error {
	return c.patchStatus(ctx, object, func() bool { return putCondition(object, conditions, kind, condition) })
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
