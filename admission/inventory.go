package admission

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const maxInventoryBytes = 16 << 20

// inventory limits what a tenant adds to Rego's data.inventory, which every replica keeps in memory.
// It goes by the snapshot, so writes that arrive together can pass the limit together.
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
		return refuse("tenant %q can have %d MiB of the kinds that policies compare, such as %s: delete some",
			r.place.Tenant.Name, maxInventoryBytes>>20, r.Kind.Kind)
	}
	return nil
}
