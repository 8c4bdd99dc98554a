package clouds

import (
	"cmp"
	"crypto/tls"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// Login is one request for a token.
type Login struct {
	URL     string
	TLS     *tls.Config
	Request tokens.AuthOptions
	// NeedsPassword is set if the settings have no password, so the caller must ask the user for it.
	NeedsPassword bool
}

// Load reads the settings of a cloud. If name is empty, OS_CLOUD or the other OS_* variables choose the cloud.
func Load(name string, allowPlainHTTP bool) (*Login, error) {
	c, err := choose(name)
	if err != nil {
		return nil, err
	}
	method, err := c.method()
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(c.checkAuthKeys(), c.checkDisputes()); err != nil {
		return nil, err
	}
	address, err := c.address(allowPlainHTTP)
	if err != nil {
		return nil, err
	}
	login := &Login{URL: address.String()}
	if address.Scheme == "https" {
		login.TLS, err = c.tlsConfig()
	}
	return login, cmp.Or(err, method(c, login))
}

// A method fills in the request for one auth_type.
type method func(*cloud, *Login) error

var methods = map[string]method{
	"password": (*cloud).withPassword, "v3password": (*cloud).withPassword,
	"token": (*cloud).withToken, "v3token": (*cloud).withToken,
	"v3applicationcredential": (*cloud).withApplicationCredential,
}

func (c *cloud) method() (method, error) {
	written := lookUp(c.beside, "auth_type")
	hasUser := c.get("username") != "" || c.get("user_id") != ""
	isInAuth := c.auth["application_credential_id"].value != "" || c.auth["application_credential_name"].value != ""
	switch {
	case methods[written.value] != nil:
		return methods[written.value], nil
	case written.value != "":
		// With a type such as v3oidcpassword, the password is for another server and must not go to Keystone.
		return nil, written.fault(
			"%q is not one of %q, so nothing was sent: get a token with \"openstack token issue\", "+
				"and use it with auth_type v3token", written.value, slices.Sorted(maps.Keys(methods)))
	case c.namesApplicationCredential() && c.get("password") != "" && !isInAuth:
		// openstacksdk would use the password, which gives all of the user's rights.
		return nil, c.lacks("there is both a password and an application credential", "auth_type")
	case c.namesApplicationCredential() || c.get("application_credential_secret") != "" && c.get("password") == "":
		return (*cloud).withApplicationCredential, nil
	case c.get("token") != "" && !hasUser:
		return (*cloud).withToken, nil
	}
	return (*cloud).withPassword, nil
}

func (c *cloud) namesApplicationCredential() bool {
	return c.get("application_credential_id") != "" || c.get("application_credential_name") != ""
}

// checkAuthKeys refuses unknown keys in the auth section, as openstacksdk does. If it ignored them, a misspelt
// project_name would give an unscoped token.
func (c *cloud) checkAuthKeys() error {
	for _, key := range slices.Sorted(maps.Keys(c.auth)) {
		if !isAuthKey(key) && key != "allow_reauth" { // gophercloud uses allow_reauth, which does not affect the token
			return c.auth[key].fault("the auth section has no such key")
		}
	}
	return nil
}

func (c *cloud) address(allowPlainHTTP bool) (*url.URL, error) {
	written := c.setting("auth_url")
	if written.value == "" {
		return nil, c.lacks("no Keystone is named", "auth_url")
	}
	text := written.value
	if region, _, _ := strings.Cut(c.get("region_name"), ","); region != "" {
		text = strings.ReplaceAll(text, "{region_name}", region)
	}
	address, err := url.Parse(text)
	if err != nil || strings.ContainsAny(text, "{}") {
		return nil, written.fault("it is not a URL; only {region_name} is filled in, from region_name")
	}
	if (v1alpha1.Connection{AllowPlainHTTP: allowPlainHTTP}).Permits(address) != nil {
		return nil, written.fault("it must be https://, unless it is on loopback or --allow-plain-http is given")
	}
	return address, nil
}

func (c *cloud) withPassword(login *Login) (err error) {
	// Do not fall back to the password: it gives more rights than the application credential that the file has.
	if secret := c.auth["application_credential_secret"]; secret.value != "" {
		return secret.fault("it needs auth_type v3applicationcredential")
	}
	if login.Request.Password, err = c.secret("password", "password", "v3password"); err != nil {
		return err
	}
	login.NeedsPassword = login.Request.Password == ""
	login.Request.Scope, err = c.scope()
	return cmp.Or(c.user(&login.Request), err)
}

func (c *cloud) withToken(login *Login) (err error) {
	login.Request.TokenID = c.get("token")
	if login.Request.TokenID == "" {
		return c.lacks("there is no token", "token")
	}
	login.Request.Scope, err = c.scope()
	return err
}

// withApplicationCredential requests no scope. The credential has its own, and Keystone refuses a request for one.
func (c *cloud) withApplicationCredential(login *Login) error {
	request := &login.Request
	secret, err := c.secret("application_credential_secret", "v3applicationcredential")
	request.ApplicationCredentialSecret = secret
	switch {
	case err != nil:
		return err
	case request.ApplicationCredentialSecret == "":
		return c.lacks("the application credential has no secret", "application_credential_secret",
			"OS_APPLICATION_CREDENTIAL_SECRET")
	case c.get("application_credential_id") != "":
		request.ApplicationCredentialID = c.get("application_credential_id")
		return nil
	case c.get("application_credential_name") != "":
		request.ApplicationCredentialName = c.get("application_credential_name")
		return c.user(request)
	}
	return c.lacks("no application credential is named", "application_credential_id", "application_credential_name")
}
