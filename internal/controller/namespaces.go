package controller

import (
	"context"
	"errors"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// syncNamespaces creates the tenant's home, and keeps the labels and annotations of the tenant's namespaces. It never
// adopts an existing namespace as the home, because that namespace's RoleBindings would then apply to the whole tenant.
func (c *Controller) syncNamespaces(ctx context.Context, snapshot *tenancy.Snapshot, tenant *tenancy.Tenant) error {
	if tenant.IsSystem() || tenant.Broken != nil {
		return nil
	}
	var errs []error
	if name := v1alpha1.Home(tenant.Name); snapshot.Namespace(name) == nil {
		home := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: tenant.NamespaceLabels()}}
		errs = append(errs, client.IgnoreAlreadyExists(c.Client.Create(ctx, home)))
	}
	for namespace := range snapshot.NamespacesOf(tenant.Name) {
		errs = append(errs, client.IgnoreNotFound(c.syncKeys(ctx, namespace.Name, tenant)))
	}
	return errors.Join(errs...)
}

// syncKeys raises a namespace's Pod Security level, and gives it the keys of spec.metadata.
func (c *Controller) syncKeys(ctx context.Context, name string, tenant *tenancy.Tenant) error {
	namespace, exists := c.Store.ObjectInCluster(state.Key{Kind: state.NamespaceKind, Name: name}).(*corev1.Namespace)
	if !exists || c.AuditOnly || namespace.Labels[v1alpha1.TenantKey] != tenant.Name || tenant.ClassFault() != nil {
		return nil
	}
	next := *namespace
	next.Labels, next.Annotations = maps.Clone(namespace.Labels), maps.Clone(namespace.Annotations)
	tenant.PutSettingsKeys(&next.ObjectMeta)
	raisePodSecurity(next.Labels, tenant.PodSecurity())
	if maps.Equal(next.Labels, namespace.Labels) && maps.Equal(next.Annotations, namespace.Annotations) {
		return nil
	}
	// A nil or empty map would make the patch remove every annotation, including those that the cache has dropped.
	patched, before := next.DeepCopy(), namespace.DeepCopy()
	for _, object := range []*corev1.Namespace{patched, before} {
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, corev1.LastAppliedConfigAnnotation, "unchanged")
	}
	return c.Client.Patch(ctx, patched, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

func enforces(labels map[string]string, minimum v1alpha1.PodSecurityLevel) bool {
	level := labels[v1alpha1.PodSecurityEnforceLabel]
	return level != "" && minimum.MetBy(level)
}

// raisePodSecurity sets the labels to the minimum level, unless they are stricter. It also sets the warn label, so that
// whoever applies a Deployment is warned that its pods will be rejected.
func raisePodSecurity(labels map[string]string, minimum v1alpha1.PodSecurityLevel) {
	if !minimum.AllowsVersion(labels[v1alpha1.PodSecurityVersionLabel]) {
		delete(labels, v1alpha1.PodSecurityVersionLabel)
	}
	if enforces(labels, minimum) {
		return
	}
	labels[v1alpha1.PodSecurityEnforceLabel] = string(minimum)
	if !minimum.MetBy(labels[v1alpha1.PodSecurityWarnLabel]) {
		labels[v1alpha1.PodSecurityWarnLabel] = string(minimum)
	}
}
