package quickjson

import (
	"maps"
	"reflect"
	"strings"
)

// Fields names the members of an object, or of the objects in an array, that a Go type has. Nil stands for all.
type Fields map[string]Fields

// FieldsOf returns the fields of a struct, or of a slice of them. Each field that is decoded must have a tag or be
// embedded. A struct of another package is kept whole, because it may decode itself.
func FieldsOf[T any]() Fields { return fieldsOf(reflect.TypeFor[T](), reflect.TypeFor[T]().PkgPath()) }

func fieldsOf(of reflect.Type, ownPackage string) Fields {
	for of.Kind() == reflect.Slice || of.Kind() == reflect.Pointer {
		of = of.Elem()
	}
	if of.Kind() != reflect.Struct || of.PkgPath() != "" && of.PkgPath() != ownPackage {
		return nil
	}
	fields := Fields{}
	for field := range of.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			fields[name] = fieldsOf(field.Type, ownPackage)
		} else if field.Anonymous {
			maps.Copy(fields, fieldsOf(field.Type, ownPackage))
		}
	}
	return fields
}

// Prune checks all of text, and appends it without the other members. It returns false if the Reader gives up.
func (f Fields) Prune(into, text []byte) ([]byte, bool) {
	r := NewReader(text)
	into = f.appendValue(into, &r)
	return into, r.IsDone()
}

func (f Fields) appendValue(into []byte, r *Reader) []byte {
	switch first := r.Peek(); {
	case f != nil && first == '[':
		into = append(into, '[')
		r.Array(func() { into = append(f.appendValue(into, r), ',') })
		return closed(into, ']')
	case f != nil && first == '{':
		into = append(into, '{')
		r.Object(func(key []byte) {
			if inner, isWanted := f[string(key)]; isWanted {
				into = append(append(append(into, '"'), key...), '"', ':')
				into = append(inner.appendValue(into, r), ',')
			} else {
				r.Skip()
			}
		})
		return closed(into, '}')
	}
	return append(into, r.Skip()...)
}

func closed(text []byte, closing byte) []byte {
	if text[len(text)-1] == ',' {
		text = text[:len(text)-1]
	}
	return append(text, closing)
}
