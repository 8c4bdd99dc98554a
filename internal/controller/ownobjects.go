package controller

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/install"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

var ownKinds = []schema.GroupVersionKind{
	{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"},
	{Version: "v1", Kind: "PersistentVolume"},
}

// deleteOwnObjects deletes a tenant's CRDs and PersistentVolumes, which a later tenant of that name would inherit. It
// returns the name of one that still exists, or "". The volumes' data stays, because their policy is Retain.
func (c *Controller) deleteOwnObjects(ctx context.Context, tenant string) (remaining string, _ error) {
	for _, kind := range ownKinds {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err := c.Client.List(ctx, &list); err != nil {
			return "", err
		}
		for i := range list.Items {
			object := &list.Items[i]
			if _, owner := v1alpha1.Unqualify(object.Name); owner != tenant {
				continue
			}
			object.SetGroupVersionKind(kind)
			remaining = kind.Kind + " " + object.Name
			if object.DeletionTimestamp != nil {
				continue
			}
			err := c.Client.Delete(ctx, object, client.Preconditions{UID: &object.UID})
			if client.IgnoreNotFound(err) != nil {
				return "", err
			}
		}
	}
	return remaining, nil
}

// syncOwnFence keeps install.OwnFence on a managed cluster, for a tenant that has cluster-scoped custom resources.
func (t *term) syncOwnFence(ctx context.Context, snapshot *tenancy.Snapshot, tenant string) (err error) {
	if !snapshot.IsManaged() || t.AuditOnly {
		return nil
	}
	var groups []string
	for resource := range snapshot.OwnResources(tenant) {
		if snapshot.IsClusterScoped(resource) && snapshot.Tenant(tenant) != nil {
			groups = append(groups, resource.Group)
		}
	}
	slices.Sort(groups)
	groups = slices.Compact(groups)
	fence := install.OwnFence(tenant, groups)
	var stored []string
	for _, rule := range snapshot.Role("", fence[0].GetName()) {
		stored = append(stored, rule.APIGroups...)
	}
	if slices.Equal(stored, groups) {
		return nil
	}
	// The role comes last, because it tells the next reconcile that the work is done.
	for _, part := range slices.Backward(fence) {
		object, _ := part.(client.Object)
		if len(groups) == 0 {
			err = client.IgnoreNotFound(t.Client.Delete(ctx, object))
		} else {
			err = t.put(ctx, object)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// put creates an object, or merges it into the stored one.
func (c *Controller) put(ctx context.Context, object client.Object) error {
	wanted, encodingErr := json.Marshal(object)
	err := c.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, wanted))
	if apierrors.IsNotFound(err) {
		err = c.Client.Create(ctx, object)
	}
	return errors.Join(encodingErr, err)
}
