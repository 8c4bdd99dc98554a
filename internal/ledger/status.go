package ledger

import (
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// Usage is what the leader last counted for a tenant.
type Usage struct {
	Used, Limit quota.Amounts
	Namespaces  int32
}

// usageOf shows a default limit on policy only once half of it is used. Few tenants ever come near one.
func usageOf(used, written, limit quota.Amounts, seen quota.Observation) Usage {
	usage := Usage{Limit: maps.Clone(limit)}
	maps.DeleteFunc(usage.Limit, func(name corev1.ResourceName, most resource.Quantity) bool {
		_, isWritten := written[name]
		return !isWritten && quota.Share(used[name], most) < 0.5
	})
	usage.Used = quota.Only(used, usage.Limit)
	for slot, object := range seen.Objects {
		if _, counts := object.Usage["count/"+quota.Namespaces]; counts && slot.Resource == quota.Namespaces {
			usage.Namespaces++
		}
	}
	return usage
}

func (c *cluster) report(ctx context.Context, name string, usage *Usage, fault *trouble) error {
	var tenant v1alpha1.Tenant
	if err := c.tenants.Get(ctx, client.ObjectKey{Name: name}, &tenant); err != nil {
		return client.IgnoreNotFound(err) // a file's has no status
	}
	before, status := tenant.DeepCopy(), &tenant.Status
	if usage != nil {
		status.Namespaces, status.Used, status.Quota = &usage.Namespaces, usage.Used, usage.Limit
		status.Fullest = quota.Fullest(usage.Used, usage.Limit)
	}
	var options []client.MergeFromOption
	if putTrouble(&tenant, fault) {
		// A patch replaces the whole list of conditions, which the controller writes too.
		options = append(options, client.MergeFromWithOptimisticLock{})
	}
	if equality.Semantic.DeepEqual(before.Status, tenant.Status) {
		return nil
	}
	err := c.objects.Status().Patch(ctx, &tenant, client.MergeFromWithOptions(before, options...))
	if apierrors.IsConflict(err) {
		return errLater
	}
	return client.IgnoreNotFound(err)
}

func putTrouble(tenant *v1alpha1.Tenant, fault *trouble) (changed bool) {
	if fault == nil {
		return meta.RemoveStatusCondition(&tenant.Status.Conditions, v1alpha1.ConditionCounted)
	}
	return meta.SetStatusCondition(&tenant.Status.Conditions, metav1.Condition{
		Type: v1alpha1.ConditionCounted, Status: metav1.ConditionFalse,
		Reason: fault.reason, Message: fault.message, ObservedGeneration: tenant.Generation,
	})
}
