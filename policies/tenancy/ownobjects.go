package tenancy

import (
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// A tenant can own three kinds of cluster-scoped object: CRDs, the objects of those CRDs, and PersistentVolumes. The
// owner is part of the name or of the API group, so a review needs no look-up to find it. See v1alpha1.Qualify.

var (
	crds    = schema.GroupResource{Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions"}
	volumes = schema.GroupResource{Resource: "persistentvolumes"}
)

// These limits apply if the tenant's quota has none.
const (
	defaultOwnVolumes    = 50
	defaultObjectsPerCRD = 5000
)

// IsOwnedByName reports whether the name of each of a resource's objects says whose it is.
func IsOwnedByName(of schema.GroupResource) bool { return of == crds || of == volumes }

// OwnerOf returns the tenant that an object's API group or name belongs to, or "". That tenant need not exist.
func OwnerOf(of schema.GroupResource, name string) (tenant string) {
	if !IsOwnedByName(of) {
		name = of.Group
	}
	_, tenant = v1alpha1.Unqualify(name)
	if tenant == v1alpha1.SystemTenant {
		return ""
	}
	return tenant
}

// CheckMayOwn returns a refusal if the tenant's settings let it have no CRDs, or no PersistentVolumes.
func (t *Tenant) CheckMayOwn(of schema.GroupResource) error {
	switch allow := &t.Spec.Allow; {
	case of == crds && (allow.CustomResourceDefinitions == nil || *allow.CustomResourceDefinitions == 0):
		return refusal.NoOwnCRDs.With(t.Name)
	case of == volumes && len(allow.VolumeSources) == 0:
		return refusal.NoOwnVolumes.With(t.Name)
	}
	return nil
}

// WithOwnObjectsUnseen records that the API server does not send tenants' cluster-scoped objects to admission. Older
// manifests do not ask it to.
func (s *Snapshot) WithOwnObjectsUnseen(unseen bool) *Snapshot {
	next := *s
	next.ownObjectsUnseen = unseen
	return &next
}

// OwnObjectsUnseen reports what WithOwnObjectsUnseen recorded; at first, false.
func (s *Snapshot) OwnObjectsUnseen() bool { return s.ownObjectsUnseen }

// OwnResources yields the resources of a tenant's own CRDs, under their real names, in no fixed order.
func (s *Snapshot) OwnResources(tenant string) iter.Seq[schema.GroupResource] {
	return s.ownCRDs.Get(tenant).Values()
}

// Aliases returns the short names and the categories of a tenant's own resource. They are kept in annotations,
// because in the CRD's spec they would take effect in everybody's kubectl.
func (s *Snapshot) Aliases(of schema.GroupResource) (shortNames, categories []string) {
	if crd := s.crds.Get(of.String()); crd != nil {
		return slices.Clone(crd.shortNames), slices.Clone(crd.categories)
	}
	return nil, nil
}

// OwnLimit returns how many objects a tenant may have of its CRDs, its PersistentVolumes, or one of its own resources.
// It returns false for any other resource.
func (s *Snapshot) OwnLimit(tenant *Tenant, of schema.GroupResource) (resource.Quantity, bool) {
	group, owner := v1alpha1.Unqualify(of.Group)
	limit := int64(defaultObjectsPerCRD)
	switch {
	case !IsOwnedByName(of) && owner != tenant.Name, tenant.CheckMayOwn(of) != nil:
		return resource.Quantity{}, false
	case of == crds:
		return *resource.NewQuantity(int64(*tenant.Spec.Allow.CustomResourceDefinitions), resource.DecimalSI), true
	case of == volumes:
		limit = defaultOwnVolumes
	}
	for _, name := range []schema.GroupResource{of, {Group: group, Resource: of.Resource}} {
		if stated, ok := s.Quota(tenant)[countOf(name)]; ok {
			return stated, true
		}
	}
	return *resource.NewQuantity(limit, resource.DecimalSI), true
}

// OwnLimits returns OwnLimit for each resource that can be counted now, by quota name.
func (s *Snapshot) OwnLimits(tenant *Tenant) corev1.ResourceList {
	limits, counted := corev1.ResourceList{}, []schema.GroupResource{crds, volumes}
	for of := range s.OwnResources(tenant.Name) {
		if s.crds.Get(of.String()).established {
			counted = append(counted, of)
		}
	}
	for _, of := range counted {
		if limit, ok := s.OwnLimit(tenant, of); ok {
			limits[countOf(of)] = limit
		}
	}
	return limits
}

func countOf(of schema.GroupResource) corev1.ResourceName {
	return corev1.ResourceName("count/" + of.String())
}

// underOwnNames returns a request about a tenant's own object as the tenant would word it, or nil for another request.
// A rule covers the request if it covers either wording. So a Role for example.com needs no translation, and it works
// whether it is written before or after the CRD.
func underOwnNames(request authorizer.Attributes, tenant *Tenant) authorizer.Attributes {
	of := schema.GroupResource{Group: request.GetAPIGroup(), Resource: request.GetResource()}
	if tenant == nil || OwnerOf(of, request.GetName()) != tenant.Name {
		return nil
	}
	reworded := ownWording{request, of.Group, request.GetName()}
	if IsOwnedByName(of) {
		reworded.name, _ = v1alpha1.Unqualify(reworded.name)
	} else {
		reworded.group, _ = v1alpha1.Unqualify(reworded.group)
	}
	return reworded
}

type ownWording struct {
	authorizer.Attributes
	group, name string
}

func (w ownWording) GetAPIGroup() string { return w.group }
func (w ownWording) GetName() string     { return w.name }

// OwnRole returns the Role that a RoleBinding in a namespace means, if it refers to a ClusterRole of its tenant's own.
// Such a reference has the qualified name of a Role in the tenant's home.
func (s *Snapshot) OwnRole(namespace, clusterRole string) (role Object, isOwn bool) {
	name, tenant := v1alpha1.Unqualify(clusterRole)
	if tenant == "" || s.PlaceOf(namespace).Space() != tenant || s.home(s.Tenant(tenant)) == nil {
		return Object{}, false
	}
	return Object{Kind: "Role", Namespace: v1alpha1.Home(tenant), Name: name}, true
}
