package files

import (
	"fmt"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// document is an object with the text that it came from, so that a fault can be given its line.
type document struct {
	file   string
	node   *yaml.Node
	object metav1.Object
}

// position returns "file:line" for the deepest part of the path that is written down.
func (d *document) position(path []string) string {
	node, line := d.node, d.node.Line
	for _, step := range path {
		inner, at := child(node, step)
		if inner == nil {
			break
		}
		node, line = inner, at
	}
	return d.file + ":" + strconv.Itoa(line)
}

func (d *document) fault(path []string, format string, args ...any) error {
	return fmt.Errorf("%s: %s", d.position(path), fmt.Sprintf(format, args...))
}

var fieldStep = regexp.MustCompile(`\[([^\]]*)\]|([^.\[]+)`)

func (d *document) fieldFault(err *field.Error) error {
	var path []string
	for _, step := range fieldStep.FindAllStringSubmatch(err.Field, -1) {
		path = append(path, step[1]+step[2])
	}
	return d.fault(path, "%v", err)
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
