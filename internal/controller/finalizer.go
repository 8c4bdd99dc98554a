package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// finalize removes the finalizer once the tenant has no namespaces and no objects of its own. The only namespace that
// it deletes is the home. It waits until the others are gone, because the home's RoleBindings apply in them.
func (c *Controller) finalize(ctx context.Context, tenant *v1alpha1.Tenant) error {
	if !controllerutil.ContainsFinalizer(tenant, v1alpha1.NamespacesFinalizer) {
		return nil
	}
	// Bypass the cache: a stale empty list would remove the finalizer too early.
	var remaining corev1.NamespaceList
	if err := c.Client.List(ctx, &remaining, client.MatchingLabels{v1alpha1.TenantKey: tenant.Name}); err != nil {
		return err
	}
	// If a policy file defines a Tenant of the same name, the namespaces now belong to that one.
	if c.Store.InFiles(tenant) {
		return c.patchFinalizer(ctx, tenant, v1alpha1.NamespacesFinalizer, controllerutil.RemoveFinalizer)
	} else if len(remaining.Items) == 0 {
		return c.finalizeOwnObjects(ctx, tenant)
	}
	if home := &remaining.Items[0]; len(remaining.Items) == 1 && home.Name == v1alpha1.Home(tenant.Name) &&
		home.DeletionTimestamp == nil {
		if err := c.Client.Delete(ctx, home, client.Preconditions{UID: &home.UID}); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return c.setReady(ctx, tenant, &tenant.Status.ObservedGeneration, &tenant.Status.Conditions, notReady("Deleting",
		fmt.Sprintf("waiting until its namespaces are deleted or moved: kubectl get ns -l %s=%s", v1alpha1.TenantKey,
			tenant.Name)))
}

var errOwnObjectsRemain = errors.New("the tenant still has cluster-scoped objects")

func (c *Controller) finalizeOwnObjects(ctx context.Context, tenant *v1alpha1.Tenant) error {
	remaining, err := c.deleteOwnObjects(ctx, tenant.Name)
	if err != nil {
		return err
	} else if remaining == "" {
		return c.patchFinalizer(ctx, tenant, v1alpha1.NamespacesFinalizer, controllerutil.RemoveFinalizer)
	}
	return cmp.Or(c.setReady(ctx, tenant, &tenant.Status.ObservedGeneration, &tenant.Status.Conditions,
		notReady("Deleting", "waiting until "+remaining+" is gone; a finalizer on it or on its objects may hold it")),
		errOwnObjectsRemain)
}

func (c *Controller) patchFinalizer(
	ctx context.Context, object client.Object, finalizer string, edit func(client.Object, string) bool,
) error {
	before, _ := object.DeepCopyObject().(client.Object)
	if !edit(object, finalizer) {
		return nil
	}
	return client.IgnoreNotFound(
		c.Client.Patch(ctx, object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
}
