package controller

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func (t *term) reconcileTenant(
	ctx context.Context, snapshot *tenancy.Snapshot, name string,
) (time.Duration, error) {
	err := errors.Join(t.syncFlowSchema(ctx, snapshot, name), t.syncOwnFence(ctx, snapshot, name))
	if tenant := snapshot.Tenant(name); tenant != nil {
		synced := t.syncTenant(ctx, snapshot, tenant)
		if errors.Is(synced, errOwnObjectsRemain) {
			return 5 * time.Second, err // no event tells of a PersistentVolume's deletion
		}
		err = errors.Join(err, synced)
	}
	return 0, err
}

func (t *term) syncTenant(ctx context.Context, snapshot *tenancy.Snapshot, tenant *tenancy.Tenant) error {
	object := t.Store.Tenant(tenant.Name)
	if object == nil {
		return t.syncTenantWithoutObject(ctx, snapshot, tenant)
	}
	if object.DeletionTimestamp != nil {
		return t.finalize(ctx, object)
	}
	// The status must describe the generation that it reports. If the snapshot is behind, an event will follow.
	if generation, known := tenant.Generation(); known && generation != object.Generation {
		return nil
	}
	if tenant.Pending && !t.selfService.mayActivate(t.Store, tenant) {
		return t.setReady(ctx, object, &object.Status.ObservedGeneration, &object.Status.Conditions,
			notReady("OverLimit", "this Tenant's creator has too many Tenants: delete this one or another"))
	}
	// Add the finalizer before creating the home. Otherwise, deleting the Tenant could leave the home behind.
	if !tenant.IsSystem() && tenant.Broken == nil {
		err := t.patchFinalizer(ctx, object, v1alpha1.NamespacesFinalizer, controllerutil.AddFinalizer)
		if err != nil {
			return err
		}
	}
	return errors.Join(
		t.syncNamespaces(ctx, snapshot, tenant),
		t.patchStatus(ctx, object, func() bool { return t.fillStatus(snapshot, tenant, object) }),
	)
}

func (t *term) syncTenantWithoutObject(ctx context.Context, snapshot *tenancy.Snapshot, tenant *tenancy.Tenant) error {
	object := &v1alpha1.Tenant{ObjectMeta: metav1.ObjectMeta{Name: tenant.Name}}
	if t.Store.InFiles(object) {
		return t.syncNamespaces(ctx, snapshot, tenant)
	} else if tenant != snapshot.DefaultTenant() {
		return nil
	}
	class, err := snapshot.DefaultClass()
	if err != nil {
		return err
	}
	object.Spec.Class = class
	return client.IgnoreAlreadyExists(t.Client.Create(ctx, object))
}
