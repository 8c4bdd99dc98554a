package space

import (
	"maps"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// A rule says how to translate one JSON value.
type rule interface{ attach(*node) }

// text is the rule for a string.
type text func(direction, string) string

// shape has a rule for each path below a value. In a path, "[]" stands for every element of a list.
type shape map[string]rule

// all is several rules for one value.
type all []rule

// An edit is the rule for an object whose members depend on each other. It runs before the rules of those members.
type edit struct {
	// needs has the members that a JSON patch must not set one by one, or a prefix of their names and "*".
	needs []string
	// when, if set, says whether there is anything to do. That saves decoding the object.
	when  func(direction) bool
	apply func(direction, *object) error
}

// node is the compiled form of the rules for one value.
type node struct {
	text     text
	edits    []*edit
	members  map[string]*node
	elements *node
	// cells has the rules for single elements.
	cells map[int]*node
}

func (t text) attach(n *node) { n.text = t }

func (e *edit) attach(n *node) { n.edits = append(n.edits, e) }

func (rules all) attach(n *node) {
	for _, r := range rules {
		r.attach(n)
	}
}

// dottedKeys are the member names that a path cannot spell.
var dottedKeys = map[string]string{
	"{name label}": corev1.LabelMetadataName, "{owners}": v1alpha1.OwnersAnnotation,
	"{last applied}": corev1.LastAppliedConfigAnnotation,
}

func (s shape) attach(root *node) {
	for path, r := range s {
		n := root
		for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
			member, isList := strings.CutSuffix(step, "[]")
			if key, isDotted := dottedKeys[member]; isDotted {
				member = key
			}
			if n.members == nil {
				n.members = map[string]*node{}
			}
			if n.members[member] == nil {
				n.members[member] = &node{}
			}
			if n = n.members[member]; isList {
				if n.elements == nil {
					n.elements = &node{}
				}
				n = n.elements
			}
		}
		r.attach(n)
	}
}

func compile(rules ...rule) *node {
	root := &node{}
	all(rules).attach(root)
	return root
}

// textAt returns the rule for the string at a path such as metadata.name, or nil.
func (n *node) textAt(path string) text {
	for member := range strings.SplitSeq(path, ".") {
		if n = n.members[member]; n == nil {
			return nil
		}
	}
	return n.text
}

func (e *edit) isNeeded(d direction) bool { return e.when == nil || e.when(d) }

func (e *edit) dependsOn(member string) bool {
	for _, needed := range e.needs {
		if prefix, isPrefix := strings.CutSuffix(needed, "*"); member == needed ||
			isPrefix && strings.HasPrefix(member, prefix) {
			return true
		}
	}
	return false
}

// trees has the compiled rules of one resource.
type trees struct{ object, row, table *node }

func newTrees(resource string) *trees {
	t := &trees{object: compile(everyObject, table[resource])}
	columns := map[int]*node{0: {text: t.object.textAt("metadata.name")}}
	for i, r := range cells[resource] {
		columns[i] = &node{text: r}
	}
	t.row = &node{members: map[string]*node{"cells": {cells: columns}, "object": t.object}}
	// An aggregated API may answer a request for a Table with the object itself.
	t.table = &node{members: maps.Clone(t.object.members)}
	t.table.members["rows"] = &node{elements: t.row}
	return t
}

// compiled has the trees of each resource in the table. Those of "" are for every other resource.
var compiled = sync.OnceValue(func() map[string]*trees {
	byResource := map[string]*trees{"": newTrees("")}
	for resource := range table {
		byResource[resource] = newTrees(resource)
	}
	return byResource
})
