package clouds

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// choose returns the named cloud. Without a name, it returns the cloud that the OS_* variables describe. If they
// describe none, it returns the only cloud in clouds.yaml.
func choose(name string) (*cloud, error) {
	variables := fromVariables()
	name = cmp.Or(name, os.Getenv("OS_CLOUD"))
	if name == cmp.Or(os.Getenv("OS_CLOUD_NAME"), "envvars") || name == "" && variables.namesAnAccount() {
		return withProfile(variables)
	}
	public, publicErr := find("clouds", "OS_CLIENT_CONFIG_FILE")
	secure, secureErr := find("secure", "OS_CLIENT_SECURE_FILE")
	if err := errors.Join(publicErr, secureErr); err != nil {
		return nil, err
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(public.Clouds)), maps.Keys(secure.Clouds))
	slices.Sort(names)
	names = slices.Compact(names)
	if name == "" && len(names) == 1 {
		name = names[0]
	}
	switch path := cmp.Or(public.path, secure.path); {
	case name == "":
		return nil, errors.New("no Keystone is named: give --os-cloud, or set OS_CLOUD or OS_AUTH_URL")
	case path == "":
		return nil, fmt.Errorf("cloud %q: there is no clouds.yaml here, in ~/.config/openstack or in /etc/openstack",
			name)
	case !slices.Contains(names, name):
		return nil, fmt.Errorf("%s: clouds: there is no cloud %q; the file has %q", path, name, names)
	}
	chosen := newCloud(fmt.Sprintf("%s: cloud %q", cmp.Or(public.path, secure.path), name))
	for _, f := range []*file{public, secure} {
		layer, err := f.layer(f.Clouds[name])
		if err != nil {
			return nil, err
		}
		chosen.overlay(layer)
	}
	chosen.pickRegion()
	// A shared clouds.yaml often leaves out the certificate paths, so take them from the variables.
	for _, key := range []string{"cacert", "cert", "key"} {
		if chosen.get(key) == "" {
			chosen.beside[key] = variables.setting(key)
		}
	}
	return withProfile(chosen)
}

func fromVariables() *cloud {
	c := newCloud("")
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		key, isOurs := strings.CutPrefix(strings.ToLower(name), "os_")
		if isOurs && value != "" && key != "cloud" && isKnownKey(key) {
			c.beside[key] = setting{value: value, where: name}
		}
	}
	return c
}

// secret returns one of the cloud's secrets. If the cloud lacks it, secret returns the matching OS_* variable.
// It refuses to use that variable if the other variables describe another account, because the secret is then theirs.
func (c *cloud) secret(key string, authTypes ...string) (string, error) {
	variables := fromVariables()
	if own := c.get(key); own != "" || variables.get(key) == "" {
		return own, nil
	}
	foreign := func(variable setting) error {
		return variable.fault("it is not the same as in %s, so OS_%s belongs to another account and was not sent: "+
			"unset the OS_* variables", c.where, strings.ToUpper(key))
	}
	authType := variables.setting("auth_type")
	if authType.value != "" && !slices.Contains(authTypes, authType.value) {
		return "", foreign(authType)
	}
	for _, name := range accountKeys {
		theirs, ours := variables.get(name), c.get(name)
		isSameServer := name == "auth_url" && v1alpha1.KeystoneEndpoint(theirs) == v1alpha1.KeystoneEndpoint(ours)
		if theirs != "" && theirs != ours && !isSameServer {
			return "", foreign(variables.setting(name))
		}
	}
	return variables.get(key), nil
}

// accountKeys identify the account and the server that a secret belongs to.
var accountKeys = []string{
	"auth_url", "profile", "username", "user_id", "user_domain_name", "user_domain_id",
	"application_credential_id", "application_credential_name",
}

// pickRegion replaces region_name with the first entry of "regions", even if a later file sets region_name.
func (c *cloud) pickRegion() {
	if first, listed := c.beside["regions"]; listed {
		c.beside["region_name"] = first
	}
}

// namesAnAccount reports whether the settings say who signs in, or where. A secret or a certificate alone does not.
func (c *cloud) namesAnAccount() bool {
	return c.get("profile") != "" || slices.ContainsFunc(authKeys, func(key string) bool {
		return c.get(key) != "" && !slices.Contains(secretKeys, key)
	})
}

// withProfile takes the defaults of a cloud from its vendor profile in clouds-public.yaml. It does not know the
// profiles that are built into openstacksdk.
func withProfile(c *cloud) (*cloud, error) {
	profile := c.setting("profile")
	if profile.value == "" {
		return c, nil
	}
	vendors, err := find("clouds-public", "")
	if err != nil {
		return nil, err
	}
	entry, known := vendors.Vendors[profile.value]
	if !known && c.get("auth_url") == "" {
		return nil, profile.fault("it is not in clouds-public.yaml: add it there, or give the cloud its auth_url")
	}
	whole, err := vendors.layer(entry)
	if err != nil {
		return nil, err
	}
	whole.where = c.where
	whole.pickRegion()
	whole.overlay(c)
	return whole, nil
}
