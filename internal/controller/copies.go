package controller

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func allTenantNamespaces(snapshot *tenancy.Snapshot) (names []string) {
	for namespace := range snapshot.Namespaces() {
		if !namespace.IsSystem() {
			names = append(names, namespace.Name)
		}
	}
	return names
}

func affectedNamespaces(change state.Change) (names []string) {
	key, after := change.Key, change.After
	var tenant string
	switch {
	case key.Kind == state.NamespaceKind && isValidHome(change.Before, key.Name) != isValidHome(after, key.Name):
		names, tenant = append(names, key.Name), tenancy.Author(key.Name) // a home's templates depend on it
	case key.Kind == state.NamespaceKind:
		return []string{key.Name}
	case key.Kind == state.TemplateKind && sameGeneration(change):
		return nil
	case strings.HasPrefix(key.Kind, state.PublishedKind), key.Kind == state.TemplateKind &&
		key.Namespace == v1alpha1.SystemHome:
		return allTenantNamespaces(after)
	case key.Kind == state.ClassKind:
		return namespacesOf(after, change.ClassTenants()...)
	case key.Kind == state.SecretKind:
		return namespacesOf(after, tenantsCopying(after, key.Name)...)
	case key.Kind == state.TemplateKind, strings.HasPrefix(key.Kind, tenancy.HomeSourceKind):
		tenant = tenancy.Author(key.Namespace)
	case key.Kind == state.TenantKind &&
		(!sameGeneration(change) || !maps.Equal(change.WasInCluster.GetLabels(), change.InCluster.GetLabels())):
		tenant = key.Name
	// In a team, the audience "Everyone" consists of the subjects of its RoleBindings.
	case key.Kind == state.BindingKind && after.PlaceOf(key.Namespace).Tenant.MembersFrom() != "":
		tenant = after.PlaceOf(key.Namespace).Space()
	default:
		return nil
	}
	return append(names, namespacesOf(after, tenant)...)
}

func namespacesOf(snapshot *tenancy.Snapshot, tenants ...string) (names []string) {
	for _, tenant := range tenants {
		for namespace := range snapshot.NamespacesOf(tenant) {
			names = append(names, namespace.Name)
		}
	}
	return names
}

func tenantsCopying(snapshot *tenancy.Snapshot, secret string) (names []string) {
	for tenant := range snapshot.Tenants() {
		if slices.Contains(tenant.Spec.Secrets, secret) {
			names = append(names, tenant.Name)
		}
	}
	return names
}

// sameGeneration reports whether only the object's status or metadata changed.
func sameGeneration(change state.Change) bool {
	before, after := change.WasInCluster, change.InCluster
	return before != nil && after != nil && before.GetUID() == after.GetUID() &&
		before.GetGeneration() == after.GetGeneration()
}

func (t *term) reconcileCopies(
	ctx context.Context, snapshot *tenancy.Snapshot, namespace string,
) (time.Duration, error) {
	if t.AuditOnly {
		return 0, nil
	}
	fault, templates := t.keeper.Fault(namespace), t.keeper.Templates(namespace)
	err := t.keeper.Keep(ctx, snapshot, namespace)
	place := snapshot.PlaceOf(namespace)
	if fmt.Sprint(fault) != fmt.Sprint(err) {
		t.enqueue(tenantsLoop, place.Space(), 0)
	}
	for _, template := range snapshot.TemplatesFor(place) {
		templates = append(templates, template.Namespace+"/"+template.Name)
	}
	for _, name := range templates {
		delay := batchDelay
		if objectKey(name).Namespace == v1alpha1.SystemHome {
			delay *= 10 // its status is expensive: it counts all namespaces in the cluster
		}
		t.enqueue(templatesLoop, name, delay)
	}
	return 0, err
}

// copiesFault returns the error of the tenant's first namespace, by name, whose copies could not be written. It ignores
// conflicts, which only mean that the cache was stale.
func (t *term) copiesFault(snapshot *tenancy.Snapshot, tenant string) (fault error) {
	first := ""
	for namespace := range snapshot.NamespacesOf(tenant) {
		if err := t.keeper.Fault(namespace.Name); err != nil && !apierrors.IsConflict(err) &&
			(first == "" || namespace.Name < first) {
			first, fault = namespace.Name, fmt.Errorf("in namespace %q: %w", namespace.Name, err)
		}
	}
	return fault
}

// reconcileTemplate writes a RoleTemplate's status. The copies loop writes its Roles and RoleBindings.
func (t *term) reconcileTemplate(
	ctx context.Context, snapshot *tenancy.Snapshot, key string,
) (time.Duration, error) {
	var template v1alpha1.RoleTemplate
	if err := t.Cache.Get(ctx, objectKey(key), &template); err != nil {
		return 0, client.IgnoreNotFound(err)
	}
	condition, requeueAfter := t.policyCondition(snapshot, &template, template.Validate())
	namespaces, updated := t.keeper.Rollout(snapshot, &template)
	if condition == ready && updated < namespaces {
		requeueAfter = batchDelay
		condition = notReady("RollingOut",
			"some namespaces are not updated yet; if this persists, see the Tenants' Distributed condition")
	}
	return requeueAfter, t.patchStatus(ctx, &template, func() bool {
		before := template.Status.DeepCopy()
		template.Status.Namespaces, template.Status.Updated = &namespaces, &updated
		putReady(&template, &template.Status.ObservedGeneration, &template.Status.Conditions, condition)
		return !equality.Semantic.DeepEqual(before, &template.Status)
	})
}
