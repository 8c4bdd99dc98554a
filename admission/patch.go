package admission

import (
	"maps"
	"strings"
)

// patch is a JSON patch, with warnings about it for the caller.
type patch struct {
	operations []operation
	warnings   []string
}

type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

func (p *patch) add(path string, value any) {
	p.operations = append(p.operations, operation{"add", path, value})
}

func (p *patch) remove(paths ...string) {
	for _, path := range paths {
		p.operations = append(p.operations, operation{Op: "remove", Path: path})
	}
}

// fill adds the defaults that a map lacks, and returns their keys. It writes
// the whole map, which works whether or not the object has one.
func (p *patch) fill(path string, present, defaults map[string]string) []string {
	merged := map[string]string{}
	maps.Copy(merged, defaults)
	maps.Copy(merged, present)
	added := changedKeys(present, merged)
	if len(added) > 0 {
		p.add(path, merged)
	}
	return added
}

// escapePointer escapes a key for use in a path.
var escapePointer = strings.NewReplacer("~", "~0", "/", "~1")
