package member

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// Owned is a Tenant or a namespace. Exactly one field is set.
type Owned struct{ Tenant, Project string }

// AddOwner changes nothing if the owner is listed already.
func (c *Client) AddOwner(ctx context.Context, of Owned, owner v1alpha1.Subject) error {
	return c.editOwners(ctx, of,
		func(owners []v1alpha1.Subject, tenantOf func(v1alpha1.Subject) string) ([]v1alpha1.Subject, error) {
			if slices.ContainsFunc(owners, func(listed v1alpha1.Subject) bool {
				return sameName(listed, owner) && tenantOf(listed) == tenantOf(owner)
			}) {
				return owners, nil
			}
			return append(owners, owner), nil
		})
}

// RemoveOwner removes every entry for the owner. If its tenant is not given, only one tenant's may have that name.
func (c *Client) RemoveOwner(ctx context.Context, of Owned, owner v1alpha1.Subject) error {
	return c.editOwners(ctx, of,
		func(owners []v1alpha1.Subject, tenantOf func(v1alpha1.Subject) string) ([]v1alpha1.Subject, error) {
			tenants := map[string]bool{}
			left := slices.DeleteFunc(slices.Clone(owners), func(listed v1alpha1.Subject) bool {
				meant := sameName(listed, owner) && (owner.Tenant == "" || tenantOf(listed) == tenantOf(owner))
				if meant {
					tenants[tenantOf(listed)] = true
				}
				return meant
			})
			switch len(tenants) {
			case 0:
				return nil, fmt.Errorf("%s %q is not among the owners", owner.Kind, owner.Name)
			case 1:
				return left, nil
			}
			return nil, fmt.Errorf("owners of the tenants %q are called %q: choose one with --of-tenant",
				slices.Sorted(maps.Keys(tenants)), owner.Name)
		})
}

func sameName(a, b v1alpha1.Subject) bool {
	return a.Kind == b.Kind && a.Namespace == b.Namespace && a.Name == b.Name
}

// tenantsIn returns what tells the tenant of an entry, which it may leave out.
func tenantsIn(object *v1alpha1.Tenant) func(v1alpha1.Subject) string {
	tenant := &tenancy.Tenant{Name: object.Name, Spec: object.Spec}
	return func(entry v1alpha1.Subject) string {
		if tenant.IsLocal(entry) {
			return cmp.Or(tenant.CreatorTenant(), tenant.Name)
		}
		return entry.Tenant
	}
}

// editOwners starts again if somebody else changed the list meanwhile.
func (c *Client) editOwners(ctx context.Context, of Owned, edit func([]v1alpha1.Subject, func(
	v1alpha1.Subject,
) string) ([]v1alpha1.Subject, error)) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		if of.Tenant != "" {
			var tenant v1alpha1.Tenant
			if err := c.objects.Get(ctx, client.ObjectKey{Name: of.Tenant}, &tenant); err != nil {
				return err
			}
			patch := client.MergeFromWithOptions(tenant.DeepCopy(), client.MergeFromWithOptimisticLock{})
			if tenant.Spec.Owners, err = edit(tenant.Spec.Owners, tenantsIn(&tenant)); err != nil {
				return err
			}
			return c.objects.Patch(ctx, &tenant, patch)
		}
		var namespace corev1.Namespace
		if err := c.objects.Get(ctx, client.ObjectKey{Name: of.Project}, &namespace); err != nil {
			return err
		}
		patch := client.MergeFromWithOptions(namespace.DeepCopy(), client.MergeFromWithOptimisticLock{})
		owners, err := v1alpha1.ParseOwners(cmp.Or(namespace.Annotations[v1alpha1.OwnersAnnotation], "[]"))
		if err == nil {
			tenant := &v1alpha1.Tenant{ObjectMeta: metav1.ObjectMeta{Name: namespace.Labels[v1alpha1.TenantKey]}}
			// A guest may not, and is asked for --of-tenant in doubt.
			_ = c.objects.Get(ctx, client.ObjectKeyFromObject(tenant), tenant)
			owners, err = edit(owners, tenantsIn(tenant))
		}
		if err != nil {
			return err
		}
		encoded, _ := json.Marshal(owners) // it has only strings
		metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, v1alpha1.OwnersAnnotation, string(encoded))
		return c.objects.Patch(ctx, &namespace, patch)
	})
}
