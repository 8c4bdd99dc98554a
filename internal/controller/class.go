package controller

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func (c *Controller) allClasses(*tenancy.Snapshot) (names []string) {
	for _, key := range c.Store.InCluster(state.ClassKind) {
		names = append(names, key.Name)
	}
	return names
}

func affectedClasses(change state.Change) []string {
	classOf := func(snapshot *tenancy.Snapshot) string {
		if tenant := snapshot.Tenant(change.Key.Name); tenant != nil {
			return tenant.Spec.Class
		}
		return ""
	}
	switch {
	case change.Key.Kind == state.ClassKind:
		return []string{change.Key.Name}
	case change.Key.Kind == state.TenantKind && classOf(change.Before) != classOf(change.After):
		return slices.DeleteFunc([]string{classOf(change.Before), classOf(change.After)}, func(name string) bool {
			return name == ""
		})
	}
	return nil
}

// reconcileClass writes a TenantClass's status, and keeps a deleted class until no Tenant names it.
func (c *Controller) reconcileClass(
	ctx context.Context,
	snapshot *tenancy.Snapshot,
	name string,
) (time.Duration, error) {
	var object v1alpha1.TenantClass
	if err := c.Cache.Get(ctx, client.ObjectKey{Name: name}, &object); err != nil {
		return 0, client.IgnoreNotFound(err)
	}
	class, tenants := snapshot.Class(name), int32(0)
	for range snapshot.TenantsOfClass(name) {
		tenants++
	}
	condition := ready
	switch {
	case class == nil || class.Generation() != object.Generation:
		return 0, nil // the store is behind the cache, and its event will follow
	// If a policy file defines a class of the same name, the tenants now use that one.
	case object.DeletionTimestamp != nil && (tenants == 0 || c.Store.InFiles(&object)):
		return 0, c.patchFinalizer(ctx, &object, v1alpha1.TenantsFinalizer, controllerutil.RemoveFinalizer)
	case object.DeletionTimestamp != nil:
		condition = notReady("Deleting", "the class stays in force until no Tenant names it")
	default:
		if err := c.patchFinalizer(ctx, &object, v1alpha1.TenantsFinalizer, controllerutil.AddFinalizer); err != nil {
			return 0, err
		}
	}
	if class.Broken != nil {
		condition = faultCondition(class.Broken)
	}
	return 0, c.patchStatus(ctx, &object, func() bool {
		before := object.Status.DeepCopy()
		object.Status.Tenants = &tenants
		putReady(&object, &object.Status.ObservedGeneration, &object.Status.Conditions, condition)
		putEffectiveCondition(&object, &object.Status.Conditions, c.Store.IgnoredParts(&object))
		return !equality.Semantic.DeepEqual(before, &object.Status)
	})
}
