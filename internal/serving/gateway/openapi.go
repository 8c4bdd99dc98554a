package gateway

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	openapiv2 "github.com/google/gnostic-models/openapiv2"
	"google.golang.org/protobuf/proto"
)

// serveOpenAPI serves the two documents that cover all groups. hideForeignGroup deals with those of one group.
func (g *Gateway) serveOpenAPI(r *request) error {
	accept := r.in.Header.Get("Accept")
	switch {
	case r.isPath("/openapi/v3"):
		return g.serveEdited(r, accept, func(document []byte) ([]byte, error) {
			return withoutKeys(document, "paths", func(path string) bool {
				return isForeignGroup(r.view.View, groupInPath("/"+path))
			})
		})
	case r.isPath("/openapi/v2"):
		return g.serveEdited(r, accept, withoutTenantGroups)
	}
	return errNotMine
}

// The name of a definition has its group in reverse.
const tenantDefinitionPrefix = "io.tenantgate.t."

// withoutTenantGroups leaves every tenant's groups out of OpenAPI v2. Clients find their own in v3.
func withoutTenantGroups(document []byte) (_ []byte, err error) {
	if !bytes.Contains(document, []byte(tenantGroupSuffix)) {
		return document, nil
	}
	isTenantsPath := func(path string) bool { return tenantOfGroup(groupInPath(path)) != "" }
	isTenantsDefinition := func(name string) bool { return strings.HasPrefix(name, tenantDefinitionPrefix) }
	if document[0] == '{' {
		if document, err = withoutKeys(document, "paths", isTenantsPath); err != nil {
			return nil, err
		}
		return withoutKeys(document, "definitions", isTenantsDefinition)
	}
	var decoded openapiv2.Document
	if err := proto.Unmarshal(document, &decoded); err != nil {
		return nil, err
	}
	if paths := decoded.GetPaths(); paths != nil {
		paths.Path = slices.DeleteFunc(paths.Path, func(p *openapiv2.NamedPathItem) bool {
			return isTenantsPath(p.GetName())
		})
	}
	if all := decoded.GetDefinitions(); all != nil {
		all.AdditionalProperties = slices.DeleteFunc(all.AdditionalProperties, func(s *openapiv2.NamedSchema) bool {
			return isTenantsDefinition(s.GetName())
		})
	}
	return proto.Marshal(&decoded)
}

// withoutKeys removes keys from the object that is one member of a JSON document.
func withoutKeys(document []byte, member string, isHidden func(string) bool) (_ []byte, err error) {
	var whole, inner map[string]json.RawMessage
	if err := json.Unmarshal(document, &whole); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(whole[member], &inner); err != nil {
		return nil, err
	}
	maps.DeleteFunc(inner, func(key string, _ json.RawMessage) bool { return isHidden(key) })
	if whole[member], err = json.Marshal(inner); err != nil {
		return nil, err
	}
	return json.Marshal(whole)
}
