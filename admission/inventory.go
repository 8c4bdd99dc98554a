package admission

import (
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const maxInventoryBytes = 16 << 20

// inventory limits what a tenant adds to Rego's data.inventory, which every replica keeps in memory.
// It reads the size from the snapshot, so concurrent writes can exceed the limit.
func inventory(r *request) error {
	i := slices.IndexFunc(r.options.Inventory, func(kind schema.GroupVersionKind) bool {
		return kind.Group == r.Kind.Group && kind.Kind == r.Kind.Kind
	})
	growth := len(r.Object.Raw) - len(r.OldObject.Raw)
	if i < 0 || growth <= 0 || r.SubResource != "" || !r.place.IsTenantNamespace() {
		return nil
	}
	// An object that is defined twice fails the policies that read it, for every tenant.
	item := &tenancy.InventoryObject{Unstructured: &unstructured.Unstructured{}}
	item.SetGroupVersionKind(r.options.Inventory[i])
	item.SetNamespace(r.namespace)
	item.SetName(r.Name)
	if err := r.notInFiles(item); err != nil {
		return err
	}
	if r.view.InventorySize(r.place.Tenant.Name)+growth > maxInventoryBytes {
		return refusal.InventoryFull.With(r.place.Tenant.Name, strconv.Itoa(maxInventoryBytes>>20), r.Kind.Kind)
	}
	return nil
}
