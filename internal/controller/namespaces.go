package controller

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// keepNamespaces creates the tenant's home, and raises Pod Security in its space.
// It never takes over a namespace that has the home's name: its bindings would
// become tenant-wide.
func (c *Controller) keepNamespaces(ctx context.Context, snapshot *tenancy.Snapshot, tenant *tenancy.Tenant) error {
	if tenant.IsSystem() || tenant.Broken != nil {
		return nil
	}
	var errs []error
	if name := v1alpha1.Home(tenant.Name); snapshot.Namespace(name) == nil {
		home := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: tenant.NamespaceLabels()}}
		errs = append(errs, client.IgnoreAlreadyExists(c.Client.Create(ctx, home)))
	}
	for namespace := range snapshot.NamespacesOf(tenant.Name) {
		errs = append(errs, client.IgnoreNotFound(c.keepPodSecurity(ctx, namespace.Name, tenant)))
	}
	return errors.Join(errs...)
}

func (c *Controller) keepPodSecurity(ctx context.Context, name string, tenant *tenancy.Tenant) error {
	var namespace corev1.Namespace
	// Nearly every namespace is in order, and is only read.
	if err := c.Cache.Get(ctx, client.ObjectKey{Name: name}, &namespace, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	floor, labels := tenant.PodSecurity(), namespace.Labels
	isInOrder := enforces(labels, floor) && floor.AllowsVersion(labels[v1alpha1.PodSecurityVersionLabel])
	if c.AuditOnly || labels[v1alpha1.TenantKey] != tenant.Name || isInOrder {
		return nil
	}
	raised := namespace.DeepCopy()
	raisePodSecurity(raised.Labels, floor)
	return c.Client.Patch(ctx, raised, client.MergeFromWithOptions(&namespace, client.MergeFromWithOptimisticLock{}))
}

func enforces(labels map[string]string, floor v1alpha1.PodSecurityLevel) bool {
	level := labels[v1alpha1.PodSecurityEnforceLabel]
	return level != "" && floor.MetBy(level)
}

// raisePodSecurity leaves a stricter level alone. The warn label lets the author of a Deployment hear what its pods
// will.
func raisePodSecurity(labels map[string]string, floor v1alpha1.PodSecurityLevel) {
	if !floor.AllowsVersion(labels[v1alpha1.PodSecurityVersionLabel]) {
		delete(labels, v1alpha1.PodSecurityVersionLabel)
	}
	if enforces(labels, floor) {
		return
	}
	labels[v1alpha1.PodSecurityEnforceLabel] = string(floor)
	if !floor.MetBy(labels[v1alpha1.PodSecurityWarnLabel]) {
		labels[v1alpha1.PodSecurityWarnLabel] = string(floor)
	}
}
