package capsule

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tenantgate/tenantgate/api/jsonfault"
)

// decode reports every unknown field, at any depth, and decodes the rest. An unknown field may be a misspelt limit, or
// one of a newer Capsule.
func decode[T any](s *source, into *T) error {
	for rest := jsontext.Value(s.doc.JSON); ; {
		*into = *new(T)
		err := json.Unmarshal(rest, into, json.RejectUnknownMembers(true))
		if err == nil {
			return nil
		}
		fault := jsonfault.Of(err)
		if !errors.Is(err, json.ErrUnknownName) {
			return s.doc.Errorf(fault.Path, "%s", fault)
		}
		name := strings.TrimSuffix(fault.String(), ": "+fault.Cause)
		s.findings = append(s.findings,
			Finding{Looser, s.doc.Position(fault.Path), s.title, name, "unknown field, which may be a limit"})
		if rest, err = without(rest, fault.Path); err != nil {
			return s.doc.Errorf(fault.Path, "%s", fault)
		}
	}
}

// without removes the member at a path.
func without(value jsontext.Value, path []string) (_ jsontext.Value, err error) {
	missing := errors.New("no such member")
	if len(path) == 0 {
		return nil, missing
	}
	if value.Kind() == '[' {
		var items []jsontext.Value
		i, err := strconv.Atoi(path[0])
		if err != nil || json.Unmarshal(value, &items) != nil || i >= len(items) {
			return nil, missing
		}
		if items[i], err = without(items[i], path[1:]); err != nil {
			return nil, err
		}
		return json.Marshal(items)
	}
	var members map[string]jsontext.Value
	if json.Unmarshal(value, &members) != nil || members[path[0]] == nil {
		return nil, missing
	}
	if len(path) == 1 {
		delete(members, path[0])
	} else if members[path[0]], err = without(members[path[0]], path[1:]); err != nil {
		return nil, err
	}
	return json.Marshal(members, json.Deterministic(true))
}

// opaque is a field that is never carried over, so that its shape does not matter.
type opaque = jsontext.Value

func isSet(value opaque) bool {
	return !slices.Contains([]string{"", "null", "{}", "[]"}, string(value))
}
