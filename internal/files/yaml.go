package files

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Parse returns the YAML or JSON documents that it could read, with Lists spread out, and the faults of the others.
func Parse(file string, content []byte) ([]*Document, []error) {
	var p parser
	stream := yaml.NewDecoder(bytes.NewReader(withoutInnerMarks(content)))
	for {
		var root yaml.Node
		if err := stream.Decode(&root); errors.Is(err, io.EOF) {
			return p.documents, p.errs
		} else if err != nil {
			return p.documents, append(p.errs, yamlFault(file, err))
		}
		if node := root.Content[0]; node.Tag != "!!null" {
			p.add(&Document{file: file, node: node})
		}
	}
}

// withoutInnerMarks drops the byte order marks that joining files leaves at
// the start of lines. The parser reads a leading one, UTF-16's too.
func withoutInnerMarks(content []byte) []byte {
	return bytes.ReplaceAll(content, []byte("\n\uFEFF"), []byte("\n"))
}

type parser struct {
	documents []*Document
	errs      []error
}

func (p *parser) add(doc *Document) {
	err := doc.readHeader()
	switch {
	case err == nil && doc.Kind == "List":
		err = p.addItems(doc)
	case err == nil:
		p.documents = append(p.documents, doc)
	}
	if err != nil {
		p.errs = append(p.errs, err)
	}
}

func (d *Document) readHeader() (err error) {
	if d.node.Kind != yaml.MappingNode {
		return d.fault(nil, "expected an object with apiVersion and kind")
	}
	if d.JSON, err = toJSON(d.node); err != nil {
		return yamlFault(d.file, err)
	}
	if err := json.Unmarshal(d.JSON, &d.TypeMeta); err != nil {
		return d.jsonFault(err)
	}
	return nil
}

func (p *parser) addItems(doc *Document) error {
	var list metav1.List
	if err := doc.Decode(&list); err != nil {
		return err
	}
	for i := range list.Items {
		item, _ := child(doc.node, "items")
		if item, _ = child(item, strconv.Itoa(i)); item == nil {
			return doc.fault(nil, "the items of a List must be written in it, not merged in")
		}
		p.add(&Document{file: doc.file, node: item})
	}
	return nil
}

// toJSON refuses duplicate keys and runaway aliases, as the YAML library does.
func toJSON(node *yaml.Node) ([]byte, error) {
	keepText(node)
	var value any
	if err := node.Decode(&value); err != nil {
		return nil, err
	}
	encoded, err := stdjson.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("line %d: this object has a key or a number that JSON cannot hold", node.Line)
	}
	return encoded, nil
}

// keepText stops the library from rewriting dates, and keys that look like numbers.
func keepText(node *yaml.Node) {
	for i, inner := range node.Content {
		isKey := node.Kind == yaml.MappingNode && i%2 == 0
		if inner.Kind == yaml.ScalarNode && (inner.Tag == "!!timestamp" || isKey && inner.Tag != "!!merge") {
			inner.Tag = "!!str"
		}
		keepText(inner)
	}
}

var yamlMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:unmarshal errors:\s+)?(?:line (\d+): )?([^\n]*)`)

// The library leaves out the line when it is the first.
func yamlFault(file string, err error) error {
	parts := yamlMessage.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	return fmt.Errorf("%s:%d: %s", file, max(line, 1), parts[2])
}
