package space

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// realPatch translates a JSON patch. The other kinds of patch have the shape of the object.
func (t *Translator) realPatch(content []byte) ([]byte, error) {
	var operations []map[string]jsontext.Value
	if err := json.Unmarshal(content, &operations); err != nil {
		return nil, err
	}
	kept, size := operations[:0], 0
	for _, members := range operations {
		operation := &object{members: members}
		if operation.text("path") == "/metadata/tenant" {
			if err := t.checkTenant(members["value"]); err != nil {
				return nil, err
			}
			continue
		}
		if err := t.going(inward).translateOperation(operation); err != nil {
			return nil, err
		} else if size += len(members["value"]); size > MaxBody {
			return nil, errTooLarge
		}
		kept = append(kept, members)
	}
	return json.Marshal(kept, json.Deterministic(true))
}

func (d direction) translateOperation(operation *object) error {
	verb, path := operation.text("op"), operation.text("path")
	at, err := d.nodeAt(path, verb == "remove")
	if err != nil {
		return err
	}
	if verb == "move" || verb == "copy" {
		// The gateway does not see the value, so it cannot tell whether it is a name that has been translated.
		from, err := d.nodeAt(operation.text("from"), false)
		if err == nil && (at != nil || from != nil) {
			err = fmt.Errorf("a JSON patch cannot %s from %.200q to %.200q, because a name there is translated: "+
				`use "add" with the value`, verb, operation.text("from"), path)
		}
		return err
	}
	if operation.has("value") {
		operation.members["value"], err = d.rewrite(at, operation.members["value"])
	}
	return err
}

// nodeAt returns the rules for the value at a JSON pointer, or nil if there are none.
func (d direction) nodeAt(pointer string, onlyRemoves bool) (*node, error) {
	// The API server would ignore the text before the first slash.
	if !jsontext.Pointer(pointer).IsValid() {
		return nil, fmt.Errorf("%.200q is not a JSON pointer", pointer)
	}
	n := d.target.object
	for token := range jsontext.Pointer(pointer).Tokens() {
		for _, e := range n.edits {
			if e.dependsOn(token) && (!onlyRemoves || strings.Contains(token, "/")) {
				return nil, fmt.Errorf("a JSON patch cannot address %.200q, because the meaning of %.100q depends on "+
					"the fields beside it: replace the object that has them, or use a merge patch", pointer, token)
			}
		}
		if n.elements != nil {
			n = n.elements
		} else if n = n.members[token]; n == nil {
			break
		}
	}
	return n, nil
}
