package compat

import (
	"fmt"
	"maps"
	"slices"
	"testing"
)

// surface is what users can depend on in one version, by name: its flags, CRD fields, routes or metrics.
type surface map[string]element

type element struct {
	// Shape must stay the same. For a flag or a field it is the type.
	Shape string
	// Default applies to users who do not give the element, so it must stay the same too.
	Default string
	// Values lists the allowed values. If it is empty, every value is allowed.
	Values []string
	// Required means that whoever uses Parent must give this element too.
	Required bool
	Parent   string
}

// breaks lists the changes that would stop something from working that worked before.
func breaks(before, after surface) (found []string) {
	for _, name := range slices.Sorted(maps.Keys(before)) {
		was := before[name]
		now, exists := after[name]
		switch {
		case !exists:
			found = append(found, name+" was removed")
		case now.Shape != was.Shape:
			found = append(found, fmt.Sprintf("%s changed from %q to %q", name, was.Shape, now.Shape))
		case now.Default != was.Default:
			found = append(found, fmt.Sprintf("%s changed its default from %q to %q", name, was.Default, now.Default))
		case len(now.Values) > 0 && len(was.Values) == 0:
			found = append(found, fmt.Sprintf("%s is now limited to %q", name, now.Values))
		case len(now.Values) > 0:
			for _, value := range was.Values {
				if !slices.Contains(now.Values, value) {
					found = append(found, fmt.Sprintf("%s lost the value %q", name, value))
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		// Nobody has used a new parent yet, so it can require anything.
		_, parentExisted := before[after[name].Parent]
		if after[name].Required && !before[name].Required && parentExisted {
			found = append(found, name+" is now required")
		}
	}
	return found
}

func wantBreaks(t *testing.T, before, after surface, want ...string) {
	t.Helper()
	if got := breaks(before, after); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBreaks(t *testing.T) {
	for name, test := range map[string]struct {
		before, after surface
		want          []string
	}{
		"added":   {surface{"a": {}}, surface{"a": {}, "b": {Parent: "a"}}, nil},
		"removed": {surface{"a": {}, "b": {}}, surface{"a": {}}, []string{"b was removed"}},
		"retyped": {
			surface{"a": {Shape: "int"}}, surface{"a": {Shape: "bool"}}, []string{`a changed from "int" to "bool"`},
		},
		"default changed": {
			surface{"a": {Default: "1"}}, surface{"a": {Default: "2"}},
			[]string{`a changed its default from "1" to "2"`},
		},
		"value added": {surface{"a": {Values: []string{"x"}}}, surface{"a": {Values: []string{"x", "y"}}}, nil},
		"value removed": {
			surface{"a": {Values: []string{"x", "y"}}}, surface{"a": {Values: []string{"x"}}},
			[]string{`a lost the value "y"`},
		},
		"limit removed": {surface{"a": {Values: []string{"x"}}}, surface{"a": {}}, nil},
		"limit added": {
			surface{"a": {}}, surface{"a": {Values: []string{"x"}}}, []string{`a is now limited to ["x"]`},
		},
		"made required": {
			surface{"a": {}, "b": {Parent: "a"}}, surface{"a": {}, "b": {Parent: "a", Required: true}},
			[]string{"b is now required"},
		},
		"made optional": {
			surface{"a": {}, "b": {Parent: "a", Required: true}}, surface{"a": {}, "b": {Parent: "a"}}, nil,
		},
		"new and required": {
			surface{"a": {}}, surface{"a": {}, "b": {Parent: "a", Required: true}}, []string{"b is now required"},
		},
		"required by a new parent": {
			surface{"a": {}}, surface{"a": {}, "b": {Parent: "a"}, "c": {Parent: "b", Required: true}}, nil,
		},
	} {
		t.Run(name, func(t *testing.T) { wantBreaks(t, test.before, test.after, test.want...) })
	}
}
