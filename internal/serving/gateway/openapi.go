package gateway

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	openapiv2 "github.com/google/gnostic-models/openapiv2"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// serveOpenAPI serves the two documents that cover all groups. hideForeignGroup deals with those of one group.
func (g *Gateway) serveOpenAPI(r *request) error {
	accept := r.in.Header.Get("Accept")
	switch {
	case r.isPath("/openapi/v3"):
		return g.serveEdited(r, accept, func(document []byte) ([]byte, error) {
			return withoutKeys(document, "paths", func(path string) bool {
				return r.leavesOutOfIndex(groupInPath("/" + path))
			})
		})
	case r.isPath("/openapi/v2"):
		return g.serveEdited(r, accept, r.editV2)
	}
	return errNotMine
}

// The name of a definition has its group in reverse.
const tenantDefinitionPrefix = "io.tenantgate.t."

// groupOfDefinition returns example.com for com.example.v1.Widget.
func groupOfDefinition(name string) string {
	parts := strings.Split(name, ".")
	parts = parts[:max(len(parts)-2, 0)]
	slices.Reverse(parts)
	return strings.Join(parts, ".")
}

// editV2 leaves other tenants' groups out of OpenAPI v2. Unless the view translates them, it leaves the caller's own
// out too.
func (r *request) editV2(document []byte) (_ []byte, err error) {
	if !bytes.Contains(document, []byte(v1alpha1.OwnSuffix)) {
		return document, nil
	}
	isLeftOut := func(group string) bool {
		return r.leavesOutOfIndex(group) || tenantOfGroup(group) != "" && !r.translatesGroup(group)
	}
	leavesOutPath := func(path string) bool { return isLeftOut(groupInPath(path)) }
	leavesOutDefinition := func(name string) bool { return isLeftOut(groupOfDefinition(name)) }
	if document[0] == '{' {
		if document, err = withoutKeys(document, "paths", leavesOutPath); err != nil {
			return nil, err
		}
		return withoutKeys(document, "definitions", leavesOutDefinition)
	}
	var decoded openapiv2.Document
	if err := proto.Unmarshal(document, &decoded); err != nil {
		return nil, err
	}
	if paths := decoded.GetPaths(); paths != nil {
		paths.Path, err = editEntries(r, paths.Path, groupInPath, isLeftOut)
	}
	if all := decoded.GetDefinitions(); all != nil && err == nil {
		all.AdditionalProperties, err = editEntries(r, all.AdditionalProperties, groupOfDefinition, isLeftOut)
	}
	if err != nil {
		return nil, err
	}
	return proto.Marshal(&decoded)
}

type namedEntry interface {
	proto.Message
	GetName() string
}

// editEntries translates an entry as JSON, because protobuf has the length of each string.
func editEntries[E namedEntry](
	r *request, entries []E, groupOf func(name string) string, isLeftOut func(group string) bool,
) ([]E, error) {
	entries = slices.DeleteFunc(entries, func(entry E) bool { return isLeftOut(groupOf(entry.GetName())) })
	for _, entry := range entries {
		if !r.translatesGroup(groupOf(entry.GetName())) {
			continue
		}
		encoded, err := protojson.Marshal(entry)
		if err == nil {
			err = protojson.Unmarshal(r.withOwnGroups(encoded), entry)
		}
		if err != nil {
			return nil, err
		}
	}
	return entries, nil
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
