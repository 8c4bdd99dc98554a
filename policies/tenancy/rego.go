package tenancy

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/rego"
)

// RegoPolicyKind is the kind of a Grant's Origin when one of the system's RegoPolicies allows a request.
const RegoPolicyKind = "RegoPolicy"

// Rego returns the policies of all homes.
func (s *Snapshot) Rego() rego.Index { return s.rego }

// Judge runs the system's RegoPolicies that match a review. If withTenants is set, it also runs those of the tenant
// that owns the place.
func (v *View) Judge(
	ctx context.Context, sandbox rego.Sandbox, review *rego.Review, place Place, withTenants bool,
) (verdict rego.Verdict) {
	review.Caller, review.Target = v.Caller.Tenant.asInput(), v.Tenant(place.Space()).asInput()
	review.Unknown, review.UnreadableKinds = v.unknownAt(place), v.inventory.Unreadable()
	review.Namespace.Name, review.AllNamespaces, review.Now = place.Name, place.extent == allNamespaces, time.Now()
	if v.options.Now != nil {
		review.Now = v.options.Now()
	}
	if namespace := place.Namespace; namespace != nil {
		review.Namespace.Labels, review.Namespace.Annotations = namespace.Labels, namespace.Annotations
	}
	verdict.Run(ctx, v.rego.Matching(v1alpha1.SystemHome, review), review, v.inventory)
	if fault := verdict.SystemFault(); fault != nil && v.options.PolicyFailed != nil {
		v.options.PolicyFailed(fault)
	}
	// A tenant's policies can only deny, so they apply even if its home is missing or broken.
	if tenant := place.Tenant; withTenants && tenant != nil && !tenant.IsSystem() {
		policies := v.rego.Matching(v1alpha1.Home(tenant.Name), review)
		verdict.RunIn(ctx, sandbox, policies, review, func() []*rego.Item { return v.inventoryOf(tenant) })
	}
	return verdict
}

func (v *View) unknownAt(place Place) rego.Unknown {
	target := v.Tenant(place.Space())
	// If a home or a Tenant is missing, the labels that a new namespace would get are unknown.
	// That counts only for a system caller, because others must not learn which tenants are affected.
	isLost := place.Namespace == nil && v.Caller.IsSystem() &&
		(v.missingTenants.Get(v.PrefixOf(place.Name)) || target == nil && v.Tenant(Author(place.Name)) != nil)
	return rego.Unknown{
		Caller:    v.Caller.Tenant != nil && v.Caller.Tenant.labelsUnknown,
		Target:    isLost || target != nil && target.labelsUnknown || place.Namespace != nil && target == nil,
		Namespace: isLost || place.Namespace != nil && place.Namespace.labelsUnknown,
	}
}

func (t *Tenant) asInput() *rego.Tenant {
	if t == nil {
		return nil
	}
	return &rego.Tenant{Name: t.Name, Labels: t.labels}
}

func (s *Snapshot) inventoryOf(tenant *Tenant) (items []*rego.Item) {
	for item := range s.inventory.In("") {
		if isPublicKind(schema.FromAPIVersionAndKind(item.APIVersion, item.Kind).GroupKind()) {
			items = append(items, item)
		}
	}
	for namespace := range s.NamespacesOf(tenant.Name) {
		items = slices.AppendSeq(items, s.inventory.In(namespace.Name))
	}
	return items
}

// InventorySize returns the bytes of JSON that data.inventory has from a tenant's namespaces.
func (s *Snapshot) InventorySize(tenant string) (size int) {
	for namespace := range s.NamespacesOf(tenant) {
		size += s.inventory.Size(namespace.Name)
	}
	return size
}

// InventoryObject is an object as data.inventory has it. The type tells it apart from the same object when that is
// read as policy.
type InventoryObject struct{ *unstructured.Unstructured }
