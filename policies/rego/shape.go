package rego

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
)

// shape lists the keys that an object of the input can have. It is nil for a value whose keys are not known.
type shape map[string]shape

var (
	accessShape    = inputShape[accessInput]()
	admissionShape = func() shape {
		input := inputShape[admissionInput]()
		input["request"], input["apiVersion"], input["kind"] = input["review"], nil, nil
		return input
	}()
)

// inputShape derives the shape from the types that encode the input, so that the two cannot differ.
func inputShape[Review any]() shape {
	input := shapeOf(reflect.TypeFor[inputDocument[Review]]())
	input["parameters"] = nil
	return input
}

func shapeOf(t reflect.Type) shape {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	fields := shape{}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fields[name] = shapeOf(field.Type)
	}
	return fields
}

// firstUnsent returns the shortest prefix of a reference that is never in the input, and the keys that its parent has.
func (s shape) firstUnsent(ref ast.Ref) (unsent ast.Ref, has []string) {
	for i := 1; i < len(ref) && s != nil; i++ {
		key, isLiteral := ref[i].Value.(ast.String)
		if !isLiteral {
			break
		}
		inner, sent := s[string(key)]
		if !sent {
			return ref[:i+1], slices.Sorted(maps.Keys(s))
		}
		s = inner
	}
	return nil, nil
}

// isObjectAt reports whether a reference names an object of the input whose keys are all known.
func (s shape) isObjectAt(ref ast.Ref) bool {
	for i := 1; i < len(ref); i++ {
		key, _ := ref[i].Value.(ast.String)
		s = s[string(key)]
	}
	return ref != nil && s != nil
}
