package kinds

import (
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

var writtenKind = regexp.MustCompile(`^((?:[a-z0-9.-]+/)?v[0-9][a-z0-9]*)/([A-Z][A-Za-z0-9]*)$`)

// Parse reads kinds that are written as "[GROUP/]VERSION/KIND".
func Parse(written []string) (parsed []schema.GroupVersionKind, _ error) {
	for _, text := range written {
		parts := writtenKind.FindStringSubmatch(strings.TrimSpace(text))
		if parts == nil {
			return nil, fmt.Errorf("%q is not like v1/Service or networking.k8s.io/v1/Ingress", text)
		}
		parsed = append(parsed, schema.FromAPIVersionAndKind(parts[1], parts[2]))
	}
	return parsed, nil
}
