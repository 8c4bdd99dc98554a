package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func (t *term) reconcileTenant(
	ctx context.Context, snapshot *tenancy.Snapshot, name string,
) (time.Duration, error) {
	err := t.keepFlowSchema(ctx, snapshot, name)
	if tenant := snapshot.Tenant(name); tenant != nil {
		err = errors.Join(err, t.keepTenant(ctx, snapshot, tenant))
	}
	return 0, err
}

func (t *term) keepTenant(ctx context.Context, snapshot *tenancy.Snapshot, tenant *tenancy.Tenant) error {
	object := &v1alpha1.Tenant{ObjectMeta: metav1.ObjectMeta{Name: tenant.Name}}
	err := t.Cache.Get(ctx, client.ObjectKeyFromObject(object), object)
	switch {
	case err == nil:
	case !apierrors.IsNotFound(err):
		return err
	case t.Store.InFiles(object):
		return t.keepNamespaces(ctx, snapshot, tenant)
	case tenant == snapshot.DefaultTenant():
		return client.IgnoreAlreadyExists(t.Client.Create(ctx, object))
	default:
		return nil
	}

	if object.DeletionTimestamp != nil {
		return t.finalize(ctx, object)
	}
	if tenant.Pending && !t.selfService.mayStart(t.Store, tenant) {
		return t.setCondition(ctx, object, &object.Status.Conditions, v1alpha1.ConditionReady,
			notReady("OverLimit", "its creator has too many Tenants: delete this one or another"))
	}
	// The finalizer comes first: without it, a deletion would leave the home behind.
	if !tenant.IsSystem() && tenant.Broken == nil {
		if err := t.editFinalizers(ctx, object, controllerutil.AddFinalizer); err != nil {
			return err
		}
	}
	return errors.Join(
		t.keepNamespaces(ctx, snapshot, tenant),
		t.editStatus(ctx, object, func() bool { return t.describe(snapshot, tenant, object) }),
	)
}

// describe fills in the status but for usage, and reports whether that changed it.
func (t *term) describe(snapshot *tenancy.Snapshot, tenant *tenancy.Tenant, object *v1alpha1.Tenant) bool {
	status, before := &object.Status, object.Status.DeepCopy()
	status.ObservedGeneration = object.Generation
	putCondition(object, &status.Conditions, v1alpha1.ConditionReady, tenantCondition(snapshot, tenant))
	if !tenant.IsSystem() {
		status.People = snapshot.People(tenancy.Place{Tenant: tenant})
		distributed := metav1.Condition{Status: metav1.ConditionTrue, Reason: "NoFailure"}
		if fault := t.copiesFault(snapshot, tenant.Name); fault != nil {
			distributed = notReady("Failing", fault.Error())
		}
		putCondition(object, &status.Conditions, v1alpha1.ConditionDistributed, distributed)
		putEffective(object, &status.Conditions, t.Store.IgnoredParts(object))
		if again := putShareCondition(object); again > 0 {
			t.enqueue(tenantsLoop, tenant.Name, again)
		}
	}
	return !equality.Semantic.DeepEqual(before, status)
}

// finalize deletes no namespace but the home, and that one last, since its
// bindings hold in the others. It reads live: a stale "none left" is for good.
func (c *Controller) finalize(ctx context.Context, tenant *v1alpha1.Tenant) error {
	if !controllerutil.ContainsFinalizer(tenant, v1alpha1.NamespacesFinalizer) {
		return nil
	}
	var left corev1.NamespaceList
	if err := c.Client.List(ctx, &left, client.MatchingLabels{v1alpha1.TenantKey: tenant.Name}); err != nil {
		return err
	}
	// With a file's Tenant of this name, the namespaces still have an owner.
	if len(left.Items) == 0 || c.Store.InFiles(tenant) {
		return c.editFinalizers(ctx, tenant, controllerutil.RemoveFinalizer)
	}
	if home := &left.Items[0]; len(left.Items) == 1 && home.Name == v1alpha1.Home(tenant.Name) &&
		home.DeletionTimestamp == nil {
		if err := c.Client.Delete(ctx, home, client.Preconditions{UID: &home.UID}); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return c.setCondition(ctx, tenant, &tenant.Status.Conditions, v1alpha1.ConditionReady, notReady("Deleting",
		fmt.Sprintf("waiting until its namespaces are deleted or moved: kubectl get ns -l %s=%s", v1alpha1.TenantKey,
			tenant.Name)))
}

func (c *Controller) editFinalizers(ctx context.Context, tenant *v1alpha1.Tenant, edit func(
	client.Object, string,
) bool) error {
	before := tenant.DeepCopy()
	if !edit(tenant, v1alpha1.NamespacesFinalizer) {
		return nil
	}
	return client.IgnoreNotFound(
		c.Client.Patch(ctx, tenant, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
}
