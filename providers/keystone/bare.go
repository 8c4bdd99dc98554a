package keystone

import (
	"context"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/internal/upstream"
)

// Bare is a user as k8s-keystone-auth sees it: scoped to one project, with no prefix on its names.
type Bare struct {
	User, Domain, Project providers.Entry
	// ProjectDomain is the id of the project's domain, which need not be the user's.
	ProjectDomain string
	Groups, Roles []string
	// Delegated is set for an application credential or a trust.
	Delegated bool
	// Federated is set for a federated user. Another user of the same domain may have the same name.
	Federated bool
}

// NewBare returns a provider that accepts only project-scoped tokens. It calls name to build each identity.
func NewBare(config providers.Config, name func(Bare) (providers.Identity, error)) (providers.Provider, error) {
	api, err := newAPI(config)
	if err != nil {
		return nil, err
	}
	p := &provider{api: api, throttle: upstream.NewThrottle()}
	p.describe = func(ctx context.Context, token string, body *tokenBody) (providers.Identity, error) {
		if body.Project == nil {
			return providers.Identity{}, providers.Refuse("the token is not scoped to a project")
		}
		whole, err := body.identity()
		if err != nil {
			return providers.Identity{}, err
		}
		groups, err := p.groups(ctx, token, body.User.ID, "")
		if err != nil {
			return providers.Identity{}, err
		}
		identity, err := name(Bare{
			User:          providers.Entry(body.User.named),
			Domain:        providers.Entry(body.User.Domain),
			Project:       providers.Entry(body.Project.named),
			ProjectDomain: body.Project.Domain.ID,
			Groups:        groups,
			Roles:         whole.Extra[v1alpha1.KeystoneRolesExtra],
			Delegated:     body.delegated(),
			Federated:     body.User.Federation != nil,
		})
		identity.Expires = whole.Expires
		return identity, err
	}
	return p, nil
}
