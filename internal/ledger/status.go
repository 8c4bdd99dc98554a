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

// usageOf returns the usage to report. It leaves out a default limit on policy objects until half of it is used,
// because few tenants ever come near one.
func usageOf(used, explicit, limit quota.Amounts, seen quota.Observation) Usage {
	usage := Usage{Limit: maps.Clone(limit)}
	maps.DeleteFunc(usage.Limit, func(name corev1.ResourceName, most resource.Quantity) bool {
		_, isExplicit := explicit[name]
		return !isExplicit && quota.Share(used[name], most) < 0.5
	})
	usage.Used = quota.Only(used, usage.Limit)
	for slot, object := range seen.Objects {
		if _, counts := object.Usage["count/"+quota.Namespaces]; counts && slot.Resource == quota.Namespaces {
			usage.Namespaces++
		}
	}
	return usage
}

func (c *cluster) report(ctx context.Context, name string, usage *Usage, fault *problem) error {
	tenant := c.store.Tenant(name)
	if tenant == nil {
		return nil // a Tenant from a policy file has no status
	}
	before, status := tenant.DeepCopy(), &tenant.Status
	if usage != nil {
		status.Namespaces, status.Used, status.Quota = &usage.Namespaces, usage.Used, usage.Limit
		status.Fullest = quota.Fullest(usage.Used, usage.Limit)
	}
	var options []client.MergeFromOption
	if putCountedCondition(tenant, fault) {
		// A merge patch replaces the whole list of conditions, and the controller also writes that list.
		options = append(options, client.MergeFromWithOptimisticLock{})
	}
	if equality.Semantic.DeepEqual(before.Status, tenant.Status) {
		return nil
	}
	err := c.objects.Status().Patch(ctx, tenant, client.MergeFromWithOptions(before, options...))
	if apierrors.IsConflict(err) {
		return errRetry
	}
	return client.IgnoreNotFound(err)
}

func putCountedCondition(tenant *v1alpha1.Tenant, fault *problem) (changed bool) {
	if fault == nil {
		return meta.RemoveStatusCondition(&tenant.Status.Conditions, v1alpha1.ConditionCounted)
	}
	return meta.SetStatusCondition(&tenant.Status.Conditions, metav1.Condition{
		Type: v1alpha1.ConditionCounted, Status: metav1.ConditionFalse,
		Reason: fault.reason, Message: fault.message, ObservedGeneration: tenant.Generation,
	})
}
