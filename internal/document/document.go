// Package document reads YAML and JSON as kubectl does, and remembers the lines, so that an error can name one.
package document

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tenantgate/tenantgate/api/jsonfault"
)

// Document is an object as JSON, with the positions of its fields in the file that it came from.
type Document struct {
	metav1.TypeMeta
	JSON []byte

	file string
	node *yaml.Node
}

// At returns an empty document at a line of a file. It gives a position to errors in files that are not YAML or JSON.
func At(file string, line int) *Document { return &Document{file: file, node: &yaml.Node{Line: line}} }

// Text is the position of a field's value in its file.
type Text struct {
	File string
	Line int
	// IsBlock is set for a YAML literal block ("|"). Line n of its value is then line Line+n of the file.
	IsBlock bool
}

// TextAt locates the value of a field.
func (d *Document) TextAt(path []string) Text {
	node, _ := d.find(path)
	return Text{d.file, node.Line, node.Style == yaml.LiteralStyle}
}

// Position returns "file:line" for a field. If the field is absent, it returns the position of its nearest parent.
func (d *Document) Position(path []string) string {
	_, line := d.find(path)
	return d.file + ":" + strconv.Itoa(line)
}

func (d *Document) find(path []string) (node *yaml.Node, line int) {
	node, line = d.node, d.node.Line
	for _, step := range path {
		inner, at := child(node, step)
		if inner == nil {
			break
		}
		node, line = inner, at
	}
	return node, line
}

// Errorf returns an error that starts with the position of a path.
func (d *Document) Errorf(path []string, format string, args ...any) error {
	return fmt.Errorf("%s: %s", d.Position(path), fmt.Sprintf(format, args...))
}

var fieldStep = regexp.MustCompile(`\[([^\]]*)\]|([^.\[]+)`)

// Path splits a field's name, such as "spec.rules[0].verbs", into its steps.
func Path(field string) (path []string) {
	for _, step := range fieldStep.FindAllStringSubmatch(field, -1) {
		path = append(path, step[1]+step[2])
	}
	return path
}

// FieldError puts the position of the field before the error.
func (d *Document) FieldError(err *field.Error) error {
	return d.Errorf(Path(err.Field), "%v", err)
}

// child returns the value under a key or index and the line that names it, or nil.
func child(node *yaml.Node, step string) (value *yaml.Node, line int) {
	switch {
	case node == nil:
	case node.Kind == yaml.MappingNode:
		for i := 0; i+1 < len(node.Content); i += 2 {
			if node.Content[i].Value == step {
				value, line = node.Content[i+1], node.Content[i].Line
			}
		}
	case node.Kind == yaml.SequenceNode:
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(node.Content) {
			value, line = node.Content[i], node.Content[i].Line
		}
	}
	if value != nil && value.Kind == yaml.AliasNode {
		value = value.Alias
	}
	return value, line
}

func (d *Document) jsonFault(err error) error {
	fault := jsonfault.Of(err)
	return d.Errorf(fault.Path, "%s", fault)
}

// Decode decodes the document into a value. An unknown field is an error.
func (d *Document) Decode(into any) error {
	if err := json.Unmarshal(d.JSON, into, json.RejectUnknownMembers(true)); err != nil {
		return d.jsonFault(err)
	}
	return nil
}
