// Package clouds decides how to sign in to Keystone from clouds.yaml, secure.yaml and the OS_* variables.
// It reads them as openstacksdk does, or returns an error that names the file and the key. It does not use
// gophercloud's reader, which differs from openstacksdk in many ways.
package clouds

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// setting is one value, and where it was written. The zero value stands for an absent setting.
type setting struct {
	value string
	// where is like "clouds.yaml:7: project_name" or "OS_PROJECT_NAME".
	where string
	// isBoolean is set for YAML's true and false, which differ from the same words in quotes.
	isBoolean bool
}

func (s setting) fault(format string, args ...any) error {
	return fmt.Errorf("%s: %s", s.where, fmt.Sprintf(format, args...))
}

// cloud holds the settings that affect signing in. Each setting can be in the auth section or beside it.
type cloud struct {
	// where is like `clouds.yaml: cloud "x"`. It is empty for the variables.
	where        string
	beside, auth map[string]setting
}

func newCloud(where string) *cloud {
	return &cloud{where, map[string]setting{}, map[string]setting{}}
}

var (
	secretKeys = []string{"password", "token", "application_credential_secret"}
	// Versions of openstacksdk disagree on which value to use if one of these keys is both in auth and beside it.
	disputedKeys = []string{
		"token", "project_id", "project_name", "domain_id", "domain_name",
		"user_domain_id", "user_domain_name", "project_domain_id", "project_domain_name",
	}
	authKeys = slices.Concat(secretKeys, disputedKeys, []string{
		"auth_url", "user_id", "username", "application_credential_id", "application_credential_name",
		"system_scope", "trust_id", "default_domain", "default_domain_id", "default_domain_name",
	})
	otherKeys = []string{"auth_type", "profile", "region_name", "verify", "insecure", "cacert", "cert", "key"}
	// olderKeys maps each old spelling to the current key. If both are set, the current key is used.
	olderKeys = map[string]string{
		"tenant_id": "project_id", "tenant_name": "project_name", "user_name": "username",
		"auth_token": "token", "auth_plugin": "auth_type", "cloud": "profile",
	}
)

func normalKey(written string) string { return strings.ReplaceAll(written, "-", "_") }

func isAuthKey(key string) bool { return slices.Contains(authKeys, cmp.Or(olderKeys[key], key)) }

func isKnownKey(key string) bool {
	return isAuthKey(key) || slices.Contains(otherKeys, cmp.Or(olderKeys[key], key))
}

// overlay replaces the cloud's settings with those that the layer sets.
func (c *cloud) overlay(layer *cloud) {
	maps.Copy(c.beside, layer.beside)
	maps.Copy(c.auth, layer.auth)
}

func lookUp(section map[string]setting, key string) setting {
	for older, usual := range olderKeys {
		if usual == key && section[key].value == "" {
			return section[older]
		}
	}
	return section[key]
}

func (c *cloud) setting(key string) setting {
	if inAuth := lookUp(c.auth, key); inAuth.value != "" {
		return inAuth
	}
	return lookUp(c.beside, key)
}

func (c *cloud) get(key string) string { return c.setting(key).value }

func (c *cloud) checkDisputes() error {
	for _, key := range disputedKeys {
		inAuth, beside := lookUp(c.auth, key), lookUp(c.beside, key)
		if inAuth.value != "" && beside.value != "" && inAuth.value != beside.value {
			return beside.fault("the auth section has another value for it, at %s: remove one", inAuth.where)
		}
	}
	return nil
}

// lacks returns the error for a missing setting. Setting any one of the keys fixes it.
func (c *cloud) lacks(what string, keys ...string) error {
	if c.where == "" {
		return fmt.Errorf("%s: set OS_%s", what, strings.ToUpper(keys[0]))
	}
	return fmt.Errorf("%s: %s: set %s", c.where, what, strings.Join(keys, " or "))
}
