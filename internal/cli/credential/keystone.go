package credential

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/api/wire"
	"github.com/tenantgate/tenantgate/internal/cli/clouds"
)

// Keystone signs in as OpenStack's own clients do: with a cloud of
// clouds.yaml, or else with the OS_* variables.
type Keystone struct {
	Cloud          string
	TokenPrefix    string
	AllowPlainHTTP bool
	// Password is called if neither clouds.yaml nor the variables have a password.
	Password func() (string, error)
}

// Method reads the settings, and does not yet contact Keystone.
func (k Keystone) Method() (Method, error) {
	login, err := clouds.Load(k.Cloud, k.AllowPlainHTTP)
	if err != nil {
		return Method{}, err
	}
	request := login.Request
	account := []string{
		"keystone", k.TokenPrefix, login.URL, request.UserID, request.Username, request.DomainID, request.DomainName,
		request.ApplicationCredentialID, request.ApplicationCredentialName, fmt.Sprintf("%#v", request.Scope),
		fmt.Sprintf("%x", sha256.Sum256([]byte(request.TokenID))),
	}
	return Method{account, func(ctx context.Context) (wire.LoginReply, error) { return k.signIn(ctx, login) }}, nil
}

func (k Keystone) signIn(ctx context.Context, login *clouds.Login) (reply wire.LoginReply, err error) {
	if login.NeedsPassword {
		if login.Request.Password, err = k.Password(); err != nil {
			return reply, err
		}
	}
	client := &gophercloud.ServiceClient{
		ProviderClient: &gophercloud.ProviderClient{HTTPClient: *newClient(login.TLS)},
		Endpoint:       v1alpha1.KeystoneEndpoint(login.URL),
	}
	token, err := tokens.Create(ctx, client, &login.Request).ExtractToken()
	if status, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err); ok {
		advice := "the user, its domain, the secret, and that it has a role on the project"
		if status.Actual == http.StatusNotFound {
			advice = "auth_url, and that the application credential exists"
		}
		return reply, fmt.Errorf("signing in: Keystone answered HTTP %d: check %s", status.Actual, advice)
	}
	if err != nil {
		return reply, fmt.Errorf("signing in to Keystone: %w", err)
	}
	if token.ID == "" {
		return reply, errors.New("signing in: Keystone answered without a token")
	}
	return wire.LoginReply{Token: k.TokenPrefix + token.ID, Expires: token.ExpiresAt}, nil
}
