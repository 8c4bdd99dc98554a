package document

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/tenantgate/tenantgate/api/text"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// Parse reads YAML or JSON with kubectl's decoder. It returns the valid documents, and an error for each invalid one.
// It replaces a List with its items.
func Parse(file string, content []byte) ([]*Document, []error) {
	var p parser
	// The reader drops every "---" except one on the first line. An empty first line makes it drop that one too.
	rest := excerpt{file, append([]byte("\n"), text.Clean(content)...), 0}
	parts := kubeyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(rest.text)))
	for {
		part, err := parts.Read()
		if errors.Is(err, io.EOF) {
			return p.documents, p.errs
		} else if err != nil {
			return p.documents, append(p.errs, rest.separatorFault())
		}
		p.addPart(rest.take(bytes.TrimSuffix(part, []byte("\n"))))
	}
}

// Read parses a file. It returns an error if any document in it is invalid.
func Read(path string) ([]*Document, error) {
	content, err := os.ReadFile(path) //nolint:gosec // the user's own file
	if err != nil {
		return nil, err
	}
	documents, errs := Parse(path, content)
	return documents, errors.Join(errs...)
}

type parser struct {
	documents []*Document
	errs      []error
}

// addPart reads what lies between two "---": one YAML document, or any number of JSON values.
func (p *parser) addPart(part excerpt) {
	decoder := kubeyaml.NewYAMLOrJSONDecoder(bytes.NewReader(part.text), 4096)
	for rest := part; ; {
		var object runtime.RawExtension
		if err := decoder.Decode(&object); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			p.errs = append(p.errs, part.syntaxFault(err))
			return
		}
		node, err := rest.outline(object.Raw)
		if err == nil && len(object.Raw) > 0 {
			err = p.add(&Document{JSON: object.Raw, file: part.file, node: node})
		}
		if err != nil {
			p.errs = append(p.errs, err)
		}
	}
}

func (p *parser) add(doc *Document) error {
	if !bytes.HasPrefix(doc.JSON, []byte("{")) {
		return doc.Errorf(nil, "expected an object with apiVersion and kind")
	}
	var header struct {
		metav1.TypeMeta
		Items jsontext.Value `json:"items"`
	}
	if err := json.Unmarshal(doc.JSON, &header); err != nil {
		return doc.jsonFault(err)
	}
	doc.TypeMeta = header.TypeMeta
	// The name alone does not make a list: a custom kind can be called AllowList.
	if strings.HasSuffix(doc.Kind, "List") && (header.Items != nil || tenancy.IsBuiltIn(doc.GroupVersionKind().Group)) {
		return p.addItems(doc)
	}
	p.documents = append(p.documents, doc)
	return nil
}

func (p *parser) addItems(doc *Document) error {
	if err := doc.Decode(&metav1.List{}); err != nil {
		return err
	}
	// This gives the items of a typed list their apiVersion and kind.
	var list unstructured.UnstructuredList
	if list.UnmarshalJSON(doc.JSON) != nil {
		return doc.Errorf([]string{"items"}, "items: each must be an object with apiVersion and kind")
	}
	var errs []error
	for i := range list.Items {
		node, _ := doc.find([]string{"items", strconv.Itoa(i)})
		encoded, _ := json.Marshal(list.Items[i].Object, json.Deterministic(true)) // it came from JSON
		errs = append(errs, p.add(&Document{JSON: encoded, file: doc.file, node: node}))
	}
	return errors.Join(errs...)
}
