package quickjson

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
)

// field is a field of a struct, or of a struct that is embedded in it.
type field struct {
	key   string
	index []int
	read  readFunc
}

func (rules ruleSet) structReaderOf(of reflect.Type) readFunc {
	fields, isPlain := rules.fieldsOf(of, nil)
	// A field hides those with the same key that are embedded more deeply.
	slices.SortStableFunc(fields, func(a, b field) int { return cmp.Compare(len(a.index), len(b.index)) })
	if !isPlain || isAmbiguous(fields) {
		return giveUp
	}
	return func(in *Reader, into reflect.Value) {
		in.Object(func(key []byte) {
			for i := range fields {
				if f := &fields[i]; f.key == string(key) {
					f.read(in, into.FieldByIndex(f.index))
					return
				}
			}
			in.Skip()
		})
	}
}

// fieldsOf also reports whether it has understood every tag.
func (rules ruleSet) fieldsOf(of reflect.Type, outer []int) (fields []field, isPlain bool) {
	for f := range of.Fields() {
		key, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		index := slices.Concat(outer, f.Index)
		switch {
		case f.Anonymous && key == "" && f.Type.Kind() == reflect.Struct:
			embedded, isPlain := rules.fieldsOf(f.Type, index)
			if !isPlain {
				return nil, false
			}
			fields = append(fields, embedded...)
		case !f.Anonymous && !f.IsExported(), key == "-":
		case key != "" && (options == "" || options == "omitempty" || options == "omitzero"):
			fields = append(fields, field{key, index, rules.readerOf(f.Type)})
		default:
			return nil, false
		}
	}
	return fields, true
}

func isAmbiguous(fields []field) bool {
	for i, a := range fields {
		rivalsA := func(b field) bool { return a.key == b.key && len(a.index) == len(b.index) }
		if slices.ContainsFunc(fields[:i], rivalsA) {
			return true
		}
	}
	return false
}
