package keystone

import (
	"context"
	"net/http"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/internal/upstream"
)

// IssueToken signs a person in for the console.
func (p *provider) IssueToken(ctx context.Context, credential *tokens.AuthOptions) (string, error) {
	token, err := tokens.Create(ctx, p.api.client, credential).ExtractTokenID()
	switch status := upstream.Status(err); {
	case status == http.StatusUnauthorized, status == http.StatusBadRequest:
		return "", providers.Refuse(
			"Keystone refused: the name or the password is wrong, or you have no role on that scope",
		)
	case err != nil:
		return "", upstream.Outage("signing in to Keystone", err)
	}
	return token, nil
}

// RevokeToken ends a token that IssueToken returned.
func (p *provider) RevokeToken(ctx context.Context, token string) error {
	//nolint:bodyclose // gophercloud closes the body
	_, err := p.api.client.Delete(ctx, p.api.client.ServiceURL("auth", "tokens"), &gophercloud.RequestOpts{
		MoreHeaders: map[string]string{"X-Auth-Token": token, "X-Subject-Token": token},
	})
	if err != nil {
		return upstream.Outage("revoking a token at Keystone", err)
	}
	return nil
}
