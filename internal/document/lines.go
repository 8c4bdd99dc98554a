package document

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// excerpt is a piece of a file. kubectl's decoder reports no line numbers, so they are found by searching the text.
type excerpt struct {
	file string
	text []byte
	// line is the line number of the first byte of text.
	line int
}

func (e excerpt) lineAt(offset int) int {
	return e.line + bytes.Count(e.text[:min(offset, len(e.text))], []byte("\n"))
}

// take returns the next occurrence of text, and advances e past it.
func (e *excerpt) take(text []byte) excerpt {
	start := max(bytes.Index(e.text, text), 0)
	taken, end := excerpt{e.file, text, e.lineAt(start)}, min(start+len(text), len(e.text))
	e.line, e.text = e.lineAt(end), e.text[end:]
	return taken
}

// outline returns a tree with the line numbers of the next document. decoded is that document as JSON.
// It refuses two things that kubectl's decoder silently drops: a duplicate key, and text after the document's end.
func (e *excerpt) outline(decoded []byte) (*yaml.Node, error) {
	var root yaml.Node
	if len(decoded) > 0 && bytes.HasPrefix(bytes.TrimSpace(e.text), decoded) {
		// The document is JSON. YAML does not accept all JSON escapes, so replace them: only the lines matter here.
		written := e.take(decoded)
		if yaml.Unmarshal(bytes.ReplaceAll(decoded, []byte(`\u`), []byte(`\n`)), &root) != nil {
			return &yaml.Node{Line: written.line}, nil
		}
		return written.place(root.Content[0]), nil
	}
	stream := yaml.NewDecoder(bytes.NewReader(e.text))
	err := stream.Decode(&root)
	if errors.Is(err, io.EOF) {
		return nil, nil // the document has only comments
	}
	if err == nil {
		err = root.Decode(new(any))
	}
	if err != nil {
		return nil, e.syntaxFault(err)
	}
	if err := stream.Decode(new(yaml.Node)); !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf(`%s:%d: more text follows this document: put "---" before the next one`, e.file,
			e.line+root.Line-1)
	}
	return e.place(root.Content[0]), nil
}

// place converts the line numbers in a tree from lines of the excerpt to lines of the file.
func (e excerpt) place(node *yaml.Node) *yaml.Node {
	node.Line += e.line - 1
	for _, inner := range node.Content {
		e.place(inner)
	}
	return node
}

var (
	yamlMessage = regexp.MustCompile(
		`^(?:error converting YAML to JSON: )?(?:yaml: )?(?:unmarshal errors:\s+)?(?:line (\d+): )?(.*)`)
	earlierLine   = regexp.MustCompile(`(already defined at line) (\d+)$`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
	badMarker     = regexp.MustCompile(`(?m)^---[ \t]*[^#\s]`)
)

func (e excerpt) syntaxFault(err error) error {
	if fault, ok := errors.AsType[kubeyaml.JSONSyntaxError](err); ok {
		return fmt.Errorf("%s:%d: %w", e.file, e.lineAt(int(fault.Offset)-1), fault.Err)
	} else if fault, ok := errors.AsType[*stdjson.SyntaxError](err); ok {
		return fmt.Errorf("%s:%d: %w", e.file, e.lineAt(int(fault.Offset)-1), fault)
	} else if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s:%d: the text ends before its object does", e.file, e.lineAt(len(e.text)))
	}
	inFile := func(written string) int {
		line, _ := strconv.Atoi(written) // the YAML library leaves out the number for line 1
		return max(e.line+max(line, 1)-1, 1)
	}
	parts := yamlMessage.FindStringSubmatch(err.Error())
	if anchor := unknownAnchor.FindStringSubmatch(parts[2]); anchor != nil {
		line := e.lineAt(max(bytes.Index(e.text, []byte("*"+anchor[1])), 0))
		return fmt.Errorf(`%s:%d: %s: an anchor holds only until the next "---"`, e.file, line, parts[2])
	}
	if earlier := earlierLine.FindStringSubmatch(parts[2]); earlier != nil {
		parts[2] = earlierLine.ReplaceAllString(parts[2], "$1 "+strconv.Itoa(inFile(earlier[2])))
	}
	return fmt.Errorf("%s:%d: %s", e.file, inFile(parts[1]), parts[2])
}

func (e excerpt) separatorFault() error {
	at := append(badMarker.FindIndex(e.text), 0)
	return fmt.Errorf(`%s:%d: only a comment can follow "---" on its line`, e.file, e.lineAt(at[0]))
}
