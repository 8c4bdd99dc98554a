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

// tenantResolver returns the tenant of an entry in a list of owners. The entry itself may leave its tenant out.
type tenantResolver func(v1alpha1.Subject) string

// ownersEdit returns the changed list of owners.
type ownersEdit func(owners []v1alpha1.Subject, tenantOf tenantResolver) ([]v1alpha1.Subject, error)

// AddOwner adds an owner. It changes nothing if the owner is already listed.
func (c *Client) AddOwner(ctx context.Context, of Owned, owner v1alpha1.Subject) error {
	return c.editOwners(ctx, of, func(owners []v1alpha1.Subject, tenantOf tenantResolver) ([]v1alpha1.Subject, error) {
		isListed := slices.ContainsFunc(owners, func(listed v1alpha1.Subject) bool {
			return sameName(listed, owner) && tenantOf(listed) == tenantOf(owner)
		})
		if isListed {
			return owners, nil
		}
		return append(owners, owner), nil
	})
}

// RemoveOwner removes every entry for the owner. If owner.Tenant is empty and owners from several tenants have that
// name, it returns an error.
func (c *Client) RemoveOwner(ctx context.Context, of Owned, owner v1alpha1.Subject) error {
	return c.editOwners(ctx, of, func(owners []v1alpha1.Subject, tenantOf tenantResolver) ([]v1alpha1.Subject, error) {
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

// tenantsIn returns the resolver for the owners of a Tenant and of its namespaces.
func tenantsIn(object *v1alpha1.Tenant) tenantResolver {
	tenant := &tenancy.Tenant{Name: object.Name, Spec: object.Spec}
	return func(entry v1alpha1.Subject) string {
		if tenant.IsLocal(entry) {
			return cmp.Or(tenant.MembersFrom(), tenant.Name)
		}
		return entry.Tenant
	}
}

// editOwners reads, edits and patches a list of owners. It tries again if somebody else changed the object meanwhile.
func (c *Client) editOwners(ctx context.Context, of Owned, edit ownersEdit) error {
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
			// A guest may not read the Tenant. Go on without it: an ambiguous name then needs --of-tenant.
			_ = c.objects.Get(ctx, client.ObjectKeyFromObject(tenant), tenant)
			owners, err = edit(owners, tenantsIn(tenant))
		}
		if err != nil {
			return err
		}
		encoded, _ := json.Marshal(owners) // cannot fail: a Subject has only strings
		metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, v1alpha1.OwnersAnnotation, string(encoded))
		return c.objects.Patch(ctx, &namespace, patch)
	})
}
