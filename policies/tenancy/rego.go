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

// RegoPolicyKind is the kind of a Grant's Origin for the system's allow.
const RegoPolicyKind = "RegoPolicy"

// Rego returns the policies of all homes.
func (s *Snapshot) Rego() rego.Index { return s.rego }

// Judge asks the Rego that reaches a place: the system's and, withTenants, that of the place's tenant.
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
	// These can only deny, so they hold whatever has become of the home.
	if tenant := place.Tenant; withTenants && tenant != nil && !tenant.IsSystem() {
		policies := v.rego.Matching(v1alpha1.Home(tenant.Name), review)
		verdict.RunIn(ctx, sandbox, policies, review, func() []*rego.Item { return v.inventoryOf(tenant) })
	}
	return verdict
}

func (v *View) unknownAt(place Place) rego.Unknown {
	target := v.Tenant(place.Space())
	// A missing home or Tenant leaves names in doubt. Any caller but the system's must not learn which.
	isLost := place.Namespace == nil && v.Caller.IsSystem() &&
		(v.missingTenants.Get(v.PrefixOf(place.Name)) || target == nil && v.Tenant(Author(place.Name)) != nil)
	return rego.Unknown{
		Caller:    v.Caller.Tenant != nil && v.Caller.Tenant.labelsUnknown,
		Target:    isLost || target != nil && target.labelsUnknown || place.Namespace != nil && target == nil,
		Namespace: isLost || place.Namespace != nil && place.Namespace.labelsUnknown,
	}
}

// ExemptFromRego reports whether the tenant's policies, and the system's, must skip the caller's write of a RegoPolicy
// in a place. Without this exemption, a faulty policy could refuse its own repair.
func (v *View) ExemptFromRego(place Place) (fromTenants, fromSystems bool) {
	_, owns := v.Owns(v.Caller, place.Tenant)
	return owns || v.Caller.IsSystem(), v.Caller.IsSystem() && place.Name == v1alpha1.SystemHome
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

// InventoryObject is an object as data.inventory has it. Its type keeps it apart from the same object as policy.
type InventoryObject struct{ *unstructured.Unstructured }
