package space

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// object is a JSON object whose members are not decoded. A member of an unexpected type reads as absent: the API
// server refuses it.
type object struct {
	members   map[string]jsontext.Value
	isChanged bool
}

func decodeObject(encoded []byte, options json.Options) (*object, error) {
	o := &object{}
	err := json.Unmarshal(encoded, &o.members, options)
	return o, err
}

func (o *object) encode() ([]byte, error) {
	return json.Marshal(o.members, lenient, json.Deterministic(true), jsontext.PreserveRawStrings(true))
}

func (o *object) has(member string) bool { return o.members[member] != nil }

func (o *object) text(member string) string {
	if value := o.members[member]; value.Kind() == '"' {
		return string(unquoted(value))
	}
	return ""
}

func (o *object) texts(member string) (list []string) {
	if json.Unmarshal(o.members[member], &list, lenient) != nil {
		return nil
	}
	return list
}

// child returns a copy of a member, which is empty if there is no such object.
func (o *object) child(member string) *object {
	if child, err := decodeObject(o.members[member], lenient); err == nil {
		return child
	}
	return &object{}
}

// change applies a function to the object at a path, and creates that object if the function sets a member.
func (o *object) change(apply func(*object), path ...string) {
	if len(path) == 0 {
		apply(o)
		return
	}
	child := o.child(path[0])
	if child.change(apply, path[1:]...); child.isChanged {
		encoded, _ := child.encode() // the members have been decoded before
		o.put(path[0], encoded)
	}
}

func (o *object) put(member string, value jsontext.Value) {
	if o.members == nil {
		o.members = map[string]jsontext.Value{}
	}
	o.members[member], o.isChanged = value, true
}

func (o *object) setText(member, value string) {
	if value != o.text(member) {
		encoded, _ := json.Marshal(value, lenient) // a string always encodes
		o.put(member, encoded)
	}
}

func (o *object) setTexts(member string, values []string) {
	encoded, _ := json.Marshal(values, lenient)
	o.put(member, encoded)
}

func (o *object) remove(member string) {
	if o.has(member) {
		delete(o.members, member)
		o.isChanged = true
	}
}

// translateEach applies a rule to a list of strings.
func (o *object) translateEach(d direction, member string, translate text) error {
	if !o.has(member) {
		return nil
	}
	translated, err := d.rewrite(&node{elements: &node{text: translate}}, o.members[member])
	o.put(member, translated)
	return err
}
