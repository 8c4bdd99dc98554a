package oidc

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tenantgate/tenantgate/providers"
)

// claimSet holds the claims of a verified token, or an object nested in them. Every error from its methods is a
// *providers.Refusal.
type claimSet map[string]json.RawMessage

// find returns a claim, or nil. It first looks for the exact name, because claim names are often URLs with dots. Then
// it reads dots as a path into nested objects, trying the longest outer name first.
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

// strings reads a claim that is a string, a list of strings, or an object whose keys are the values. A missing or null
// claim gives no values.
func (c claimSet) strings(name string) ([]string, error) {
	raw := c.find(name)
	var many []string
	if raw == nil || json.Unmarshal(raw, &many) == nil {
		return slices.Clone(many), nil // the result is cached, so drop the slice's spare capacity
	}
	var one string
	if json.Unmarshal(raw, &one) == nil {
		return []string{one}, nil
	}
	// Accept an object only if each key holds another object. In {"id": "42"} or {"admin": false}, the keys are field
	// names, not values.
	var keyed map[string]*struct{}
	if json.Unmarshal(raw, &keyed) != nil || slices.Contains(slices.Collect(maps.Values(keyed)), nil) {
		return nil, providers.Refuse(
			"claim %q is neither a string, nor a list of strings, nor an object of objects", name)
	}
	return slices.Sorted(maps.Keys(keyed)), nil
}

// username refuses a claim that is an object. Its key could be the same for all users, and would become their name.
func (c claimSet) username(name string) (string, error) {
	if bytes.HasPrefix(c.find(name), []byte("{")) {
		return "", providers.Refuse("claim %q is an object, and the user's name must be a string", name)
	}
	return c.single(name)
}

func (c claimSet) single(name string) (string, error) {
	values, err := c.strings(name)
	values = slices.Compact(values)
	switch {
	case err != nil:
		return "", err
	case len(values) > 1:
		return "", providers.Refuse("claim %q has %d values, and exactly one is needed", name, len(values))
	case len(values) == 0 || values[0] == "":
		return "", providers.Refuse("claim %q is missing or empty: have the issuer add it to the ID token", name)
	}
	return values[0], nil
}

// groups refuses a token that says its groups were left out, as Entra ID does for a user with too many. Treating that
// user as having no groups would be wrong.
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

// has reports whether a claim has the wanted value. It compares booleans and numbers as text, because some issuers
// quote them and others do not.
func (c claimSet) has(name, want string) bool {
	values, err := c.strings(name)
	if err != nil {
		return string(c.find(name)) == want
	}
	return slices.Contains(values, want)
}
