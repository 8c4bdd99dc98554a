package credential

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
	"go.yaml.in/yaml/v3"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/server"
)

// Keystone signs in as OpenStack's own clients do: with a cloud of
// clouds.yaml, or else with the OS_* variables.
type Keystone struct {
	Cloud          string
	TokenPrefix    string
	AllowPlainHTTP bool
	// Password is asked if neither of those has one.
	Password func() (string, error)
}

// Method reads the settings, and does not yet contact Keystone.
func (k Keystone) Method() (Method, error) {
	auth, tlsConfig, err := k.settings()
	if err != nil {
		return Method{}, err
	}
	address, err := url.Parse(auth.IdentityEndpoint)
	if auth.IdentityEndpoint == "" || err != nil {
		return Method{}, errors.New("no Keystone is named: give --os-cloud, or set OS_CLOUD or OS_AUTH_URL")
	}
	if err := (v1alpha1.Connection{AllowPlainHTTP: k.AllowPlainHTTP}).Permits(address); err != nil {
		return Method{}, errors.New("auth_url must be https://, unless it is on loopback or --allow-plain-http is given")
	}
	// Falling back to the password would give all of the user's rights.
	if auth.ApplicationCredentialID != "" || auth.ApplicationCredentialName != "" || auth.ApplicationCredentialSecret != "" {
		auth.ApplicationCredentialSecret = cmp.Or(auth.ApplicationCredentialSecret, os.Getenv("OS_APPLICATION_CREDENTIAL_SECRET"))
		if auth.ApplicationCredentialSecret == "" {
			return Method{}, errors.New("the application credential has no secret: set OS_APPLICATION_CREDENTIAL_SECRET")
		}
		// It has its scope, and Keystone refuses a login that asks for one.
		auth.Scope, auth.TenantID, auth.TenantName, auth.Password = nil, "", "", ""
	} else if auth.Username == "" && auth.UserID == "" {
		return Method{}, errors.New("the OpenStack settings have neither a user nor an application credential")
	}
	auth.TokenID = ""
	// Keystone takes a user's domain by id or by name, and only with a user name.
	if auth.UserID != "" {
		auth.Username, auth.DomainID, auth.DomainName = "", "", ""
	} else if auth.DomainName != "" {
		auth.DomainID = ""
	}
	account := []string{
		"keystone", k.TokenPrefix, auth.IdentityEndpoint, auth.UserID, auth.Username, auth.DomainID, auth.DomainName,
		auth.ApplicationCredentialID, auth.ApplicationCredentialName, fmt.Sprintf("%+v", auth.Scope),
	}
	return Method{account, func(ctx context.Context) (server.LoginReply, error) { return k.signIn(ctx, auth, tlsConfig) }}, nil
}

func (k Keystone) settings() (gophercloud.AuthOptions, *tls.Config, error) {
	options := []clouds.ParseOption{clouds.WithCloudName(cmp.Or(k.Cloud, os.Getenv("OS_CLOUD"), "environment"))}
	if k.Cloud == "" && os.Getenv("OS_CLOUD") == "" {
		// gophercloud's own reading of these knows neither the user's domain nor the project's.
		file, err := yaml.Marshal(clouds.Clouds{Clouds: map[string]clouds.Cloud{"environment": cloudFromEnvironment()}})
		if err != nil {
			return gophercloud.AuthOptions{}, nil, err
		}
		options = append(options, clouds.WithCloudsYAML(bytes.NewReader(file)))
	}
	auth, _, tlsConfig, err := parseClouds(options)
	if err != nil && strings.HasPrefix(err.Error(), "yaml: unmarshal") {
		err = errors.New("clouds.yaml has a value of the wrong type") // the parser's message would quote it
	}
	return auth, tlsConfig, err
}

// gophercloud panics on a cloud that has no auth section.
func parseClouds(options []clouds.ParseOption) (auth gophercloud.AuthOptions, endpoint gophercloud.EndpointOpts, config *tls.Config, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("that cloud of clouds.yaml has no auth section")
		}
	}()
	return clouds.Parse(options...)
}

func cloudFromEnvironment() clouds.Cloud {
	env := func(name string) string { return os.Getenv("OS_" + name) }
	auth := &clouds.AuthInfo{
		AuthURL: env("AUTH_URL"), Username: env("USERNAME"), UserID: env("USER_ID"), Password: env("PASSWORD"),
		UserDomainName: env("USER_DOMAIN_NAME"), UserDomainID: env("USER_DOMAIN_ID"),
		ProjectName: cmp.Or(env("PROJECT_NAME"), env("TENANT_NAME")), ProjectID: cmp.Or(env("PROJECT_ID"), env("TENANT_ID")),
		ProjectDomainName: env("PROJECT_DOMAIN_NAME"), ProjectDomainID: env("PROJECT_DOMAIN_ID"),
		DomainName: env("DOMAIN_NAME"), DomainID: env("DOMAIN_ID"), SystemScope: env("SYSTEM_SCOPE"), TrustID: env("TRUST_ID"),
		ApplicationCredentialID: env("APPLICATION_CREDENTIAL_ID"), ApplicationCredentialName: env("APPLICATION_CREDENTIAL_NAME"),
		ApplicationCredentialSecret: env("APPLICATION_CREDENTIAL_SECRET"),
	}
	if auth.UserDomainName == "" {
		auth.UserDomainID = cmp.Or(auth.UserDomainID, env("DEFAULT_DOMAIN"))
	}
	if auth.ProjectDomainName == "" {
		auth.ProjectDomainID = cmp.Or(auth.ProjectDomainID, env("DEFAULT_DOMAIN"))
	}
	return clouds.Cloud{AuthInfo: auth, CACertFile: env("CACERT"), ClientCertFile: env("CERT"), ClientKeyFile: env("KEY")}
}

func (k Keystone) signIn(ctx context.Context, auth gophercloud.AuthOptions, tlsConfig *tls.Config) (reply server.LoginReply, err error) {
	if auth.ApplicationCredentialSecret == "" && auth.Password == "" {
		if auth.Password, err = k.Password(); err != nil {
			return reply, err
		}
	}
	client := &gophercloud.ServiceClient{
		ProviderClient: &gophercloud.ProviderClient{HTTPClient: *newClient(tlsConfig)},
		Endpoint:       v1alpha1.KeystoneEndpoint(auth.IdentityEndpoint),
	}
	token, err := tokens.Create(ctx, client, &auth).ExtractToken()
	if status, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err); ok {
		advice := "the user, its domain, the secret, and that it has a role on the project"
		if status.Actual == http.StatusNotFound {
			advice = "auth_url, and that the application credential exists"
		}
		return reply, fmt.Errorf("signing in: Keystone answered HTTP %d: check %s", status.Actual, advice)
	}
	if strings.Contains(fmt.Sprint(err), "DomainID or DomainName") {
		return reply, errors.New("a user or project name needs its domain: set OS_USER_DOMAIN_NAME and OS_PROJECT_DOMAIN_NAME, or the same in clouds.yaml")
	}
	if err != nil {
		return reply, fmt.Errorf("signing in to Keystone: %w", err)
	}
	if token.ID == "" {
		return reply, errors.New("signing in: Keystone answered without a token")
	}
	return server.LoginReply{Token: k.TokenPrefix + token.ID, Expires: token.ExpiresAt}, nil
}
