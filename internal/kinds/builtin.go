package kinds

import (
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// outsideScheme lists the built-in kinds that client-go has no types for, and the kinds of tenantgate's views.
var outsideScheme = map[string][]string{
	"apiextensions.k8s.io":   {"CustomResourceDefinition"},
	"apiregistration.k8s.io": {"APIService"},
	"policy":                 {"PodSecurityPolicy"}, // removed, but still in many add-ons' manifests
	v1alpha1.ViewsGroup:      {"Organization", "Project"},
}

type index struct {
	kinds map[schema.GroupKind]bool
	// resources holds the resources of the kinds that have a List kind. Those are the kinds that are stored.
	resources map[schema.GroupResource]bool
}

var builtIn = sync.OnceValue(func() index {
	x := index{map[schema.GroupKind]bool{}, map[schema.GroupResource]bool{}}
	types := scheme.Scheme.AllKnownTypes()
	for kind := range types {
		x.kinds[kind.GroupKind()] = !strings.HasSuffix(kind.Kind, "List")
		object, _ := scheme.Scheme.New(kind) // cannot fail: the kind comes from the scheme
		_, hasName := object.(metav1.Object)
		hasList := types[kind.GroupVersion().WithKind(kind.Kind+"List")] != nil
		if hasName && hasList {
			x.resources[ResourceOf(kind).GroupResource()] = true
		}
	}
	for _, kind := range Ours() {
		x.kinds[kind.GroupKind()], x.resources[kind.GroupResource()] = true, true
	}
	for group, kinds := range outsideScheme {
		for _, name := range kinds {
			kind := schema.GroupVersionKind{Group: group, Kind: name}
			x.kinds[kind.GroupKind()], x.resources[ResourceOf(kind).GroupResource()] = true, true
		}
	}
	return x
})

// IsCustom reports whether a CRD or an aggregated API could have the group. The name of such a group has a dot.
func IsCustom(group string) bool { return !tenancy.IsBuiltIn(group) && strings.Contains(group, ".") }

// MayExist reports whether a kind is built in, in any version, or could be a custom one.
func MayExist(kind schema.GroupKind) bool { return IsCustom(kind.Group) || builtIn().kinds[kind] }

// IsStored reports whether a built-in resource has objects that can be listed.
func IsStored(resource schema.GroupResource) bool {
	return tenancy.IsBuiltIn(resource.Group) && builtIn().resources[resource]
}

// GroupsOf returns the built-in groups that have a kind, in order.
func GroupsOf(kind string) (groups []string) {
	for known := range builtIn().kinds {
		if known.Kind == kind && tenancy.IsBuiltIn(known.Group) {
			groups = append(groups, known.Group)
		}
	}
	slices.Sort(groups)
	return groups
}
