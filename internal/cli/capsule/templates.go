package capsule

import (
	"regexp"
	"strings"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// Capsule has two template languages: a short one, and Go's.
var (
	tenantTemplate    = regexp.MustCompile(`\{\{ *(tenant\.name|\$?\.tenant\.metadata\.name) *\}\}`)
	namespaceTemplate = regexp.MustCompile(`\{\{ *(namespace|\$?\.namespace\.metadata\.name) *\}\}`)
)

// withVariables turns templates into variables. It returns false for a template that has no variable, and for text
// that would be taken for one.
func withVariables(text string) (_ string, ok bool) {
	converted := tenantTemplate.ReplaceAllLiteralString(text, v1alpha1.TenantVariable)
	converted = namespaceTemplate.ReplaceAllLiteralString(converted, v1alpha1.NamespaceVariable)
	return converted, !strings.Contains(converted, "{{") && !strings.Contains(text, "$(")
}

// fixedText is like withVariables, for a field that cannot have variables.
func (c *conversion) fixedText(text string) (_ string, ok bool) {
	converted := tenantTemplate.ReplaceAllLiteralString(text, c.Name)
	return converted, !strings.Contains(converted, "{{")
}
