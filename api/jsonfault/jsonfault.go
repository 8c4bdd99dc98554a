// Package jsonfault says where and why a JSON document could not be decoded. Its messages are for users. They never
// quote a value, because a value may be a secret.
package jsonfault

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Fault is a decoding error.
type Fault struct {
	// Path holds the keys and indexes that lead to the fault.
	Path  []string
	Cause string
}

// Of describes an error of github.com/go-json-experiment/json.
func Of(err error) Fault {
	if syntactic, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		fault := Fault{slices.Collect(syntactic.JSONPointer.Tokens()), "is not valid JSON"}
		if errors.Is(err, jsontext.ErrDuplicateName) {
			fault.Cause = "appears twice"
		}
		return fault
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return Fault{Cause: "is not valid JSON"}
	}
	fault := Fault{slices.Collect(semantic.JSONPointer.Tokens()), "unknown field"}
	if !errors.Is(err, json.ErrUnknownName) {
		fault.Cause = expected(semantic.GoType)
	}
	return fault
}

func expected(want reflect.Type) string {
	if want == nil || reflect.PointerTo(want).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return "is not in the expected format"
	}
	switch want.Kind() {
	case reflect.String:
		return "must be a string; put it in quotes"
	case reflect.Bool:
		return "must be true or false"
	case reflect.Slice:
		return "must be a list"
	case reflect.Struct, reflect.Map:
		return "must be a mapping of keys to values"
	default:
		return "must be a whole number in range"
	}
}

// String gives the path as in spec.owners[0].kind, and the cause.
func (f Fault) String() string {
	var path strings.Builder
	for _, step := range f.Path {
		if _, err := strconv.Atoi(step); err == nil {
			path.WriteString("[" + step + "]")
			continue
		}
		if path.Len() > 0 {
			path.WriteByte('.')
		}
		quoted := strconv.Quote(step)
		path.WriteString(quoted[1 : len(quoted)-1])
	}
	if path.Len() == 0 {
		return f.Cause
	}
	return fmt.Sprintf("%.200s: %s", path.String(), f.Cause)
}
