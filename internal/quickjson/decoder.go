package quickjson

import (
	"encoding"
	"reflect"

	"github.com/go-json-experiment/json"
)

// Decoder fills in a T as the strict decoder would. It works out how from T's fields and their tags, so a field that is
// added to T is read too.
type Decoder[T any] struct{ read readFunc }

// A readFunc reads the next value into an addressable zero value.
type readFunc func(in *Reader, into reflect.Value)

// A Rule says how to read one type. A Decoder gives up on a type that decodes itself, unless it has a Rule for it.
type Rule struct {
	of   reflect.Type
	read readFunc
}

// RuleFor returns the Rule for V. read is not called for null, which leaves a V zero.
func RuleFor[V any](read func(in *Reader, into *V)) Rule {
	return Rule{reflect.TypeFor[V](), func(in *Reader, into reflect.Value) {
		typed, _ := reflect.TypeAssert[*V](into.Addr())
		read(in, typed)
	}}
}

// NewDecoder returns a Decoder for T, which must not contain itself.
func NewDecoder[T any](rules ...Rule) Decoder[T] {
	return Decoder[T]{ruleSet(append(rules, commonRules...)).readerOf(reflect.TypeFor[T]())}
}

// Decode reads text into a T whose decoded fields are zero. If it gives up, it returns false and changes nothing.
func (d Decoder[T]) Decode(text []byte, into *T) bool {
	before, in := *into, &Reader{text: text}
	d.read(in, reflect.ValueOf(into).Elem())
	if !in.isDone() {
		*into = before
		return false
	}
	return true
}

// commonRules are faster than reflection, for the types that every review has.
var commonRules = []Rule{
	RuleFor(func(in *Reader, into *[]string) { *into = in.texts() }),
	RuleFor(func(in *Reader, into *map[string]string) { *into = mapOf(in, in.str) }),
	RuleFor(func(in *Reader, into *map[string][]string) { *into = mapOf(in, in.texts) }),
}

func mapOf[V any](in *Reader, readValue func() V) map[string]V {
	members := map[string]V{}
	in.Object(func(key []byte) { members[in.KeyText(key)] = readValue() })
	return members
}

type ruleSet []Rule

func (rules ruleSet) readerOf(of reflect.Type) readFunc {
	read := rules.valueReaderOf(of)
	return func(in *Reader, into reflect.Value) {
		if in.peek() == 'n' {
			in.word("null")
		} else {
			read(in, into)
		}
	}
}

func (rules ruleSet) valueReaderOf(of reflect.Type) readFunc {
	for _, rule := range rules {
		if rule.of == of {
			return rule.read
		}
	}
	switch kind := of.Kind(); {
	case decodesItself(of):
	case kind == reflect.String:
		return func(in *Reader, into reflect.Value) { into.SetString(in.str()) }
	case kind == reflect.Bool:
		return func(in *Reader, into reflect.Value) { into.SetBool(in.boolean()) }
	case of == reflect.TypeFor[int32](), of == reflect.TypeFor[int64]():
		return func(in *Reader, into reflect.Value) { into.SetInt(in.integer(of.Bits())) }
	case kind == reflect.Pointer:
		return rules.pointerReaderOf(of)
	case kind == reflect.Slice && of.Elem().Kind() != reflect.Uint8:
		return rules.sliceReaderOf(of)
	case kind == reflect.Map && of.Key().Kind() == reflect.String && !decodesItself(of.Key()):
		return rules.mapReaderOf(of)
	case kind == reflect.Struct:
		return rules.structReaderOf(of)
	}
	return giveUp
}

func giveUp(in *Reader, _ reflect.Value) { in.GiveUp() }

func decodesItself(of reflect.Type) bool {
	switch reflect.New(of).Interface().(type) {
	case json.Unmarshaler, json.UnmarshalerFrom, encoding.TextUnmarshaler:
		return true
	}
	return false
}

func (rules ruleSet) pointerReaderOf(of reflect.Type) readFunc {
	read := rules.valueReaderOf(of.Elem())
	return func(in *Reader, into reflect.Value) {
		into.Set(reflect.New(of.Elem()))
		read(in, into.Elem())
	}
}

func (rules ruleSet) sliceReaderOf(of reflect.Type) readFunc {
	read, empty := rules.readerOf(of.Elem()), reflect.MakeSlice(of, 0, 0)
	return func(in *Reader, into reflect.Value) {
		into.Set(empty)
		in.array(func() {
			last := into.Len()
			into.Grow(1)
			into.SetLen(last + 1)
			read(in, into.Index(last))
		})
	}
}

func (rules ruleSet) mapReaderOf(of reflect.Type) readFunc {
	read := rules.readerOf(of.Elem())
	return func(in *Reader, into reflect.Value) {
		into.Set(reflect.MakeMap(of))
		name, value := reflect.New(of.Key()).Elem(), reflect.New(of.Elem()).Elem()
		in.Object(func(key []byte) {
			name.SetString(in.KeyText(key))
			value.SetZero()
			read(in, value)
			into.SetMapIndex(name, value)
		})
	}
}
