package kinds

import (
	"strings"

	"github.com/gobuffalo/flect"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/lru"
)

// plurals caches the plural of each kind. Otherwise a large policy directory would compute it for every object.
var plurals = lru.New(1024)

// ResourceOf guesses the resource of a kind where there is no API server to ask.
// It follows the rule by which controller-gen names a CRD. A CRD's author can choose another name.
func ResourceOf(kind schema.GroupVersionKind) schema.GroupVersionResource {
	stored, _ := plurals.Get(kind.Kind)
	resource, ok := stored.(string)
	if !ok {
		resource = flect.Pluralize(strings.ToLower(kind.Kind))
		plurals.Add(kind.Kind, resource)
	}
	return kind.GroupVersion().WithResource(resource)
}
