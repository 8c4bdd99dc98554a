package keystone

import (
	"context"
	"net/http"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/internal/upstream"
)

// api calls one Keystone. All requests share the gophercloud client, so the client holds no token. Each request sets
// its own.
type api struct {
	client *gophercloud.ServiceClient
	// service is nil if there is no credential.
	service *serviceLogin
}

func newAPI(config providers.Config) (*api, error) {
	spec := config.Spec.Keystone
	httpClient, err := upstream.NewClient(config, spec.Connection)
	if err != nil {
		return nil, err
	}
	a := &api{
		client: &gophercloud.ServiceClient{
			ProviderClient: &gophercloud.ProviderClient{HTTPClient: *httpClient},
			Endpoint:       v1alpha1.KeystoneEndpoint(spec.URL),
		},
	}
	a.client.UserAgent.Prepend("tenantgate")
	if spec.Credential != nil {
		credential, err := readCredential(config, spec.Credential, spec.Cloud)
		if err != nil {
			return nil, err
		}
		a.service = &serviceLogin{client: a.client, credential: credential}
	}
	return a, nil
}

type call struct {
	path string
	// userToken authenticates the call if there is no service credential.
	userToken string
	// subject is the token to validate, if any.
	subject string
}

// forUser returns a getter that uses the user's token if there is no service credential.
func (a *api) forUser(token string) getter {
	return func(ctx context.Context, path string, into any) error {
		return a.get(ctx, call{path: path, userToken: token}, into)
	}
}

// get logs in again and retries once if Keystone rejects the service token.
func (a *api) get(ctx context.Context, c call, into any) error {
	if a.service == nil {
		return a.getAs(ctx, c.userToken, c, into)
	}
	token, err := a.service.token(ctx, "")
	if err != nil {
		return err
	}
	err = a.getAs(ctx, token, c, into)
	if upstream.Status(err) != http.StatusUnauthorized {
		return err
	}
	if token, err = a.service.token(ctx, token); err != nil {
		return err
	}
	return a.getAs(ctx, token, c, into)
}

func (a *api) getAs(ctx context.Context, token string, c call, into any) error {
	headers := map[string]string{"X-Auth-Token": token}
	if c.subject != "" {
		headers["X-Subject-Token"] = c.subject
		// Without this header, Keystone answers as if a credential with access rules did not exist.
		headers["OpenStack-Identity-Access-Rules"] = "1"
	}
	//nolint:bodyclose // gophercloud closes a body that it decodes
	_, err := a.client.Get(ctx, a.client.Endpoint+c.path, into, &gophercloud.RequestOpts{MoreHeaders: headers})
	return err
}
