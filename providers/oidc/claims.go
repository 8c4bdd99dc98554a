package oidc

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tenantgate/tenantgate/providers"
)

// claimSet is a JSON object of a verified token. Its errors are refusals.
type claimSet map[string]json.RawMessage

// find prefers a claim of exactly that name, since names are often URLs. Else
// it descends at a dot, trying the longest outer name first.
func (c claimSet) find(name string) json.RawMessage {
	if value, ok := c[name]; ok {
		return value
	}
	for dot := strings.LastIndexByte(name, '.'); dot > 0; dot = strings.LastIndexByte(name[:dot], '.') {
		var inner claimSet
		if json.Unmarshal(c[name[:dot]], &inner) == nil {
			if value := inner.find(name[dot+1:]); value != nil {
				return value
			}
		}
	}
	return nil
}

// strings reads a claim that is a string, a list of them, or an object that is keyed by them. Absent and null are
// empty.
func (c claimSet) strings(name string) ([]string, error) {
	raw := c.find(name)
	var many []string
	if raw == nil || json.Unmarshal(raw, &many) == nil {
		return slices.Clone(many), nil // without the decoder's spare room, since it is cached
	}
	var one string
	if json.Unmarshal(raw, &one) == nil {
		return []string{one}, nil
	}
	// Each key must hold an object. The keys of {"id": "42"} or {"admin": false} are not values.
	var keyed map[string]*struct{}
	if json.Unmarshal(raw, &keyed) != nil || slices.Contains(slices.Collect(maps.Values(keyed)), nil) {
		return nil, providers.Refuse("claim %q is neither a string, nor a list of strings, nor an object of objects",
			name)
	}
	return slices.Sorted(maps.Keys(keyed)), nil
}

// username takes no object: with a claim such as "user", everybody could have the same key.
func (c claimSet) username(name string) (string, error) {
	if bytes.HasPrefix(c.find(name), []byte("{")) {
		return "", providers.Refuse("claim %q is an object, and the user's name must be a string", name)
	}
	return c.single(name)
}

func (c claimSet) single(name string) (string, error) {
	values, err := c.strings(name)
	switch values = slices.Compact(values); {
	case err != nil:
		return "", err
	case len(values) > 1:
		return "", providers.Refuse("claim %q has %d values, and exactly one is needed", name, len(values))
	case len(values) == 0 || values[0] == "":
		return "", providers.Refuse("claim %q is missing or empty: have the issuer add it to the ID token", name)
	}
	return values[0], nil
}

// groups refuses a token that says its groups are elsewhere, as Entra ID does
// when there are too many: "no groups" would be a wrong answer.
func (c claimSet) groups(name string) ([]string, error) {
	if c.find(name) == nil && (c.find("_claim_names."+name) != nil || name == "groups" && c.has("hasgroups", "true")) {
		return nil, providers.Refuse("group overage: the issuer left claim %q out of the token; "+
			"have it send only the groups assigned to this application", name)
	}
	return c.strings(name)
}

func (c claimSet) checkEmail() error {
	if c["email_verified"] != nil && !c.has("email_verified", "true") {
		return providers.Refuse(`claim "email_verified" is not true: verify the address with the issuer`)
	}
	return nil
}

func (c claimSet) check(required map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(required)) {
		if !c.has(name, required[name]) {
			return providers.Refuse("claim %q does not have the required value %q", name, required[name])
		}
	}
	return nil
}

// has compares booleans and numbers by their text, since issuers differ on quoting them.
func (c claimSet) has(name, want string) bool {
	values, err := c.strings(name)
	if err != nil {
		return string(c.find(name)) == want
	}
	return slices.Contains(values, want)
}
