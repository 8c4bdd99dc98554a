package gateway

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/serving/gateway/watches"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// filter picks the objects of a cluster-scoped resource that a caller sees.
type filter struct {
	admits func(*watches.Facts) bool
	// basis is a digest of everything that admits depends on, besides the object.
	basis digest
	// selector, if set, holds for each admitted object. The API server can then leave the others out of a list.
	selector labels.Requirements
	// redact, if set, removes what the caller must not see of an admitted object.
	redact func(*object) error
}

var (
	namespaces = schema.GroupResource{Resource: "namespaces"}
	volumes    = schema.GroupResource{Resource: "persistentvolumes"}
	crds       = schema.GroupResource{Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions"}
)

// filters has the cluster-scoped resources that the gateway shows. A constructor returns errNotMine to leave the
// request to the API server.
var filters = map[schema.GroupResource]func(context.Context, *inquiry) (*filter, error){
	namespaces:          namespaceFilter,
	volumes:             volumeFilter,
	crds:                crdFilter,
	{Resource: "nodes"}: nodeFilter,

	{Group: "gateway.networking.k8s.io", Resource: "gatewayclasses"}: classFilter(gatewayClasses),
	{Group: "networking.k8s.io", Resource: "ingressclasses"}:         classFilter(ingressClasses),
	{Group: "node.k8s.io", Resource: "runtimeclasses"}:               classFilter(runtimeClasses),
	{Group: "resource.k8s.io", Resource: "deviceclasses"}:            classFilter(deviceClasses),
	{Group: "scheduling.k8s.io", Resource: "priorityclasses"}:        priorityClassFilter,
	{Group: "storage.k8s.io", Resource: "storageclasses"}:            classFilter(storageClasses),
	{Group: "storage.k8s.io", Resource: "volumeattributesclasses"}:   classFilter(volumeAttributesClasses),
}

// namespaceFilter admits the namespaces of the caller's tenants by their label, so that a watch shows a new one at
// once. It admits a shared namespace by its name.
func namespaceFilter(ctx context.Context, q *inquiry) (*filter, error) {
	own := sets.New[string]()
	for tenant := range q.view.Memberships(q.view.Caller) {
		refused, err := q.decide(ctx, authorizer.AttributesRecord{
			User: q.request.User, ResourceRequest: true, Verb: "list", APIVersion: "v1", Resource: namespaces.Resource,
			LabelSelectorRequirements: ofTenants(tenant.Name),
		})
		if err != nil {
			return nil, err
		} else if refused == nil {
			own.Insert(tenant.Name)
		}
	}
	if own.Len() == 0 {
		return nil, errNotMine
	}
	if q.within != "" && (own.Has(q.within) || q.view.Caller.IsSystem()) {
		own = sets.New(q.within)
	} else if q.within != "" {
		own.Clear()
	}
	known, err := q.knownNamespaces(ctx)
	if err != nil {
		return nil, err
	}
	shared, tenants := map[string]string{}, own.Clone()
	for _, namespace := range known {
		tenant := q.view.Tenant(namespace.tenant)
		if tenant != nil && tenant.Inactive() == nil && !own.Has(tenant.Name) {
			shared[namespace.name] = tenant.Name
			tenants.Insert(tenant.Name)
		}
	}
	f := &filter{
		basis: digestOf(sets.List(own), shared),
		admits: func(namespace *watches.Facts) bool {
			tenant, isLabelled := namespace.Labels[v1alpha1.TenantKey]
			if !isLabelled {
				return shared[namespace.Name] == v1alpha1.SystemTenant
			}
			return own.Has(tenant) || tenant != "" && shared[namespace.Name] == tenant
		},
		redact: func(namespace *object) error {
			if shared[namespace.Name] != "" {
				namespace.dropAnnotations()
			}
			return nil
		},
	}
	if !tenants.Has(v1alpha1.SystemTenant) && tenants.Len() > 0 {
		f.selector = ofTenants(sets.List(tenants)...)
	}
	return f, nil
}

func ofTenants(names ...string) labels.Requirements {
	requirement, _ := labels.NewRequirement(v1alpha1.TenantKey, selection.In, names) // a tenant's name is a valid value
	return labels.Requirements{*requirement}
}

// volumeFilter admits the volumes that are claimed from a namespace in which the caller may list claims.
func volumeFilter(ctx context.Context, q *inquiry) (*filter, error) {
	known, err := q.knownNamespaces(ctx)
	if err != nil {
		return nil, err
	}
	listClaims := authorizer.AttributesRecord{
		User: q.request.User, ResourceRequest: true, Verb: "list", APIVersion: "v1", Resource: "persistentvolumeclaims",
	}
	visible, err := q.allowing(ctx, known, listClaims)
	if err != nil {
		return nil, err
	} else if len(visible) == 0 {
		return nil, refusal.NoVisibleClaims.With()
	}
	created := map[string]time.Time{}
	owners, err := q.ownersShownWhole(ctx)
	if err != nil {
		return nil, err
	}
	isOwn := func(name string) bool { return slices.Contains(owners, tenancy.OwnerOf(volumes, name)) }
	for _, namespace := range visible {
		created[namespace.name] = q.view.Namespace(namespace.name).Created.Time
	}
	return &filter{
		basis: digestOf(visible, owners),
		redact: func(volume *object) error {
			if isOwn(volume.Name) {
				return nil
			}
			return redactVolume(volume)
		},
		admits: func(volume *watches.Facts) bool {
			// A retained volume still names its namespace after another tenant has taken that name.
			since, isVisible := created[volume.ClaimNamespace]
			return isOwn(volume.Name) || isVisible && (volume.ReleasedAt == nil || volume.ReleasedAt.After(since))
		},
	}, nil
}

// ownersShownWhole returns the tenants of whose own volumes the caller may read any, whatever its name.
func (q *inquiry) ownersShownWhole(ctx context.Context) (owners []string, _ error) {
	for _, tenant := range q.workplaces() {
		request := q.request
		request.Verb, request.Name = "list", v1alpha1.Qualify("*", tenant.Name)
		if refused, err := q.decide(ctx, request); err != nil {
			return nil, err
		} else if refused == nil {
			owners = append(owners, tenant.Name)
		}
	}
	return owners, nil
}

func nodeFilter(_ context.Context, q *inquiry) (*filter, error) {
	selectors := nodeSelectors(q.workplaces())
	if len(selectors) == 0 {
		return nil, errNotMine
	}
	return &filter{
		basis: digestOf(selectors), redact: redactNode,
		admits: func(node *watches.Facts) bool {
			return slices.ContainsFunc(selectors, func(s labels.Selector) bool {
				return s.Matches(labels.Set(node.Labels))
			})
		},
	}, nil
}

// nodeSelectors returns the node selector of each of the tenants that may see its nodes.
func nodeSelectors(tenants []*tenancy.Tenant) (selectors []labels.Selector) {
	for _, tenant := range tenants {
		if nodes := tenant.Spec.Nodes; nodes.Visible != nil && *nodes.Visible {
			selectors = append(selectors, labels.SelectorFromValidatedSet(nodes.Selector))
		}
	}
	return selectors
}

// crdFilter admits the CRDs whose objects the caller's tenants may write.
func crdFilter(_ context.Context, q *inquiry) (*filter, error) { //nolint:unparam // the table fixes the signature
	names, owners, tenants := sets.New[string](), sets.New[string](), q.workplaces()
	for _, tenant := range tenants {
		owners.Insert(tenant.Name)
	}
	for resource := range q.view.CustomResources() {
		isOpen := q.view.IsPublished(resource) || slices.ContainsFunc(tenants, func(tenant *tenancy.Tenant) bool {
			return slices.Contains(tenant.Spec.Allow.CustomResources, resource.String())
		})
		if isOpen && tenantOfGroup(resource.Group) == "" {
			names.Insert(resource.String())
		}
	}
	return &filter{
		basis: digestOf(sets.List(names), sets.List(owners)),
		admits: func(crd *watches.Facts) bool {
			return names.Has(crd.Name) || owners.Has(tenancy.OwnerOf(crds, crd.Name))
		},
	}, nil
}
