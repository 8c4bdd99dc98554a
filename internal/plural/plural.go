// Package plural decides the resource of a kind where there is no API server to ask.
package plural

import (
	"strings"

	"github.com/gobuffalo/flect"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/lru"
)

// known spares a large policy directory the English rules for each object.
var known = lru.New(1024)

// Of follows the rule by which controller-gen names a CRD. A CRD's author can choose another name.
func Of(kind schema.GroupVersionKind) schema.GroupVersionResource {
	stored, _ := known.Get(kind.Kind)
	resource, ok := stored.(string)
	if !ok {
		resource = flect.Pluralize(strings.ToLower(kind.Kind))
		known.Add(kind.Kind, resource)
	}
	return kind.GroupVersion().WithResource(resource)
}
