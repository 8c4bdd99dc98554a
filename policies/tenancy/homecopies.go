package tenancy

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// HomeSourceKind starts the kind that ObjectOf gives a HomeSource. The object's own kind follows.
const HomeSourceKind = "copied "

// HomeSource is a Secret or a ConfigMap in a tenant's home that has v1alpha1.CopyLabel.
type HomeSource struct{ *unstructured.Unstructured }

// ID returns the object's kind and name.
func (h *HomeSource) ID() string { return h.GetKind() + "/" + h.GetName() }

// HomeSources returns what a tenant keeps in all its namespaces, sorted by ID. It leaves out broken objects.
func (s *Snapshot) HomeSources(tenant *Tenant) []*HomeSource {
	home := s.home(tenant)
	if home == nil {
		return nil
	}
	return slices.SortedFunc(s.homeSources.Get(home.Name).Values(), func(a, b *HomeSource) int {
		return strings.Compare(a.ID(), b.ID())
	})
}
