package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"sigs.k8s.io/yaml"
)

// Encode returns a configuration file that sets every key of the policy section. Defaults are written out, because
// the reader may be another release with other defaults.
func (p Policy) Encode() ([]byte, error) {
	file := fileContent{TypeMeta: fileType, Policy: section{}}
	for _, s := range p.settings() {
		value, err := json.Marshal(s.value)
		if err != nil {
			return nil, fmt.Errorf("encoding %s: %w", s.key, err)
		}
		file.Policy[strings.TrimPrefix(s.key, "policy.")] = value
	}
	encoded, err := json.Marshal(file)
	if err != nil {
		return nil, err
	}
	return yaml.JSONToYAML(encoded)
}

// DecodePolicy reads what Encode wrote. A newer release may have written keys that this one does not know. They are
// described in unknown, and the rest of the policy is still returned.
func DecodePolicy(name string, content []byte) (_ *Policy, unknown, err error) {
	c := Default()
	if unknown, err = c.decode(name, content); err == nil {
		err = c.validate()
	}
	if err != nil {
		return nil, nil, err
	}
	return &c.Policy, unknown, nil
}

// Inherit takes from the server's policy each setting that neither the file nor a flag has set. It returns the settings
// in which a server started with this configuration would differ from that one.
func (c *Configuration) Inherit(server Policy) []Difference {
	own, published := c.Policy, server.settings()
	for i, s := range c.Policy.settings() {
		if c.origins[s.key] == fromDefault {
			s.copyFrom(published[i])
		}
	}
	// A file describes the whole policy, so a key that was removed from it is a difference too. Flags do not.
	if c.file != nil {
		return own.Diff(server)
	}
	return c.Policy.Diff(server)
}

// Difference is a setting that has different values in two policies.
type Difference struct{ Key, Ours, Theirs string }

func (d Difference) String() string {
	return fmt.Sprintf("%s is %s by your flags, file and defaults, but %s on the server", d.Key, d.Ours, d.Theirs)
}

// Diff compares two policies. The order of a list does not count.
func (p Policy) Diff(other Policy) (differences []Difference) {
	theirs := other.settings()
	for i, s := range p.settings() {
		if d := (Difference{s.key, s.text(), theirs[i].text()}); d.Ours != d.Theirs {
			differences = append(differences, d)
		}
	}
	return differences
}

// text shows the value in a canonical form.
func (s setting) text() string {
	sorted := func(list []string) string {
		return fmt.Sprintf("%q", slices.Compact(slices.Sorted(slices.Values(list))))
	}
	switch value := s.value.(type) {
	case *[]string:
		return sorted(*value)
	case *names:
		return sorted(*value)
	case *Kinds:
		return sorted(strings.FieldsFunc(value.String(), func(r rune) bool { return r == ',' }))
	case *amounts:
		return cmp.Or(value.String(), "{}")
	}
	encoded, _ := json.Marshal(s.value) // the remaining types are strings, numbers and booleans
	return string(encoded)
}
