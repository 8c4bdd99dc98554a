package controller

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/controller/provision"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/providers"
)

func (c *Controller) reconcileProvisioning(
	ctx context.Context, snapshot *tenancy.Snapshot, name string,
) (time.Duration, error) {
	var settings *v1alpha1.Provision
	if provider := snapshot.Provider(name); provider != nil && provider.Spec.Keystone != nil {
		settings = provider.Spec.Keystone.Provision
	}
	if settings == nil {
		return 0, c.reportProvisioning(ctx, name, nil)
	}
	condition := metav1.Condition{Status: metav1.ConditionTrue, Reason: "UpToDate"}
	if err := c.provision(ctx, snapshot, name, settings); err != nil {
		log.FromContext(ctx).Error(err, "provisioning is incomplete", "provider", name)
		condition = notReady("Incomplete", err.Error())
	}
	return provision.Interval(settings), c.reportProvisioning(ctx, name, &condition)
}

func (c *Controller) provision(
	ctx context.Context, snapshot *tenancy.Snapshot, name string, settings *v1alpha1.Provision,
) error {
	directory, ok := c.Store.Provider(name).Provider.(providers.Directory)
	if !ok {
		return errors.New("the provider has no working credential")
	}
	var provisioned []v1alpha1.Tenant
	for object := range c.Store.ObjectsInCluster(state.TenantKind) {
		if tenant, ok := object.(*v1alpha1.Tenant); ok && tenant.Annotations[v1alpha1.KeystoneDomainAnnotation] != "" {
			provisioned = append(provisioned, *tenant)
		}
	}
	round := provision.Round{
		Provider: name, Settings: settings, Directory: directory, Snapshot: snapshot, Tenants: provisioned,
		Client: c.Client,
	}
	return round.Run(ctx)
}

// reportProvisioning sets the Provisioned condition, or removes it if condition is nil.
func (c *Controller) reportProvisioning(ctx context.Context, name string, condition *metav1.Condition) error {
	var object v1alpha1.IdentityProvider
	if err := c.Cache.Get(ctx, client.ObjectKey{Name: name}, &object); err != nil {
		return client.IgnoreNotFound(err)
	}
	return c.patchStatus(ctx, &object, func() bool {
		if condition != nil {
			return putCondition(&object, &object.Status.Conditions, v1alpha1.ConditionProvisioned, *condition)
		}
		return meta.RemoveStatusCondition(&object.Status.Conditions, v1alpha1.ConditionProvisioned)
	})
}
