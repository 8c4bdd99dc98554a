// Package keystone authenticates OpenStack tokens, and decides which domain a
// token stands for: that of its scope, by id, since names can change.
package keystone

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"time"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/internal/upstream"
)

// systemClaim is the identity value of a system-scoped token.
const systemClaim = "scope:system"

// tokenSyntax fits Fernet and JWS tokens, but not a bootstrap token or anything
// that would break a header.
var tokenSyntax = regexp.MustCompile(`^(?:[\w=-]+|eyJ[\w-]+\.[\w-]+\.[\w-]+)$`)

const maxTokenLength = 8 << 10

type provider struct {
	api      *api
	throttle *upstream.Throttle
	// looksUp says whether a token's user may be credited with its other roles.
	looksUp bool
	// describe makes an identity of a good token.
	describe func(ctx context.Context, token string, body *tokenBody) (providers.Identity, error)
}

// New returns a provider for spec.keystone. Keystone is first contacted when it is needed.
func New(config providers.Config) (providers.Provider, error) {
	api, err := newAPI(config)
	if err != nil {
		return nil, err
	}
	p := &provider{api: api, throttle: upstream.NewThrottle()}
	p.describe = p.identity
	if api.service == nil {
		return p, nil
	}
	p.looksUp = !config.Spec.Keystone.TokenRolesOnly
	return &directory{provider: p}, nil
}

type named struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

type inDomain struct {
	named
	Domain named `json:"domain"`
}

// tokenBody is what Keystone says of a token. At most one scope is set.
type tokenBody struct {
	ExpiresAt time.Time `json:"expires_at"`
	User      inDomain  `json:"user"`
	Roles     []named   `json:"roles"`

	Methods               []string  `json:"methods"`
	ApplicationCredential *struct{} `json:"application_credential"`
	Trust                 *struct{} `json:"OS-TRUST:trust"`
	OAuth                 *struct{} `json:"OS-OAUTH1"`

	Project *inDomain `json:"project"`
	Domain  *named    `json:"domain"`
	System  *struct {
		All bool `json:"all"`
	} `json:"system"`
}

func (p *provider) Authenticate(ctx context.Context, token string) (providers.Identity, bool, error) {
	if shape, ok := providers.ShapeOf(token); !ok || shape.Issuer != "" || len(token) > maxTokenLength || !tokenSyntax.MatchString(token) {
		return providers.Identity{}, false, nil
	}
	identity, err := p.throttle.Do(ctx, token, func() (providers.Identity, error) { return p.identify(ctx, token) })
	return identity, err == nil, err
}

func (p *provider) identify(ctx context.Context, token string) (providers.Identity, error) {
	body, err := p.validate(ctx, token)
	if err != nil {
		return providers.Identity{}, err
	}
	return p.describe(ctx, token, body)
}

func (p *provider) identity(ctx context.Context, token string, body *tokenBody) (providers.Identity, error) {
	identity, err := body.identity()
	if err != nil {
		return providers.Identity{}, err
	}
	if body.delegated() {
		identity.Extra[v1alpha1.DelegatedExtra] = []string{"true"}
	} else if p.looksUp && identity.Claim != systemClaim {
		identity.Extra[v1alpha1.KeystoneUserExtra] = []string{body.User.ID}
		identity.Extra[v1alpha1.KeystoneDomainExtra] = []string{identity.Claim}
	}
	identity.Groups, err = p.groups(ctx, token, body.User.ID, body.User.Domain.ID)
	return identity, err
}

// delegated reports whether the token carries only some of its user's rights.
func (t *tokenBody) delegated() bool {
	return t.ApplicationCredential != nil || t.Trust != nil || t.OAuth != nil ||
		slices.ContainsFunc(t.Methods, func(method string) bool {
			return method == "application_credential" || method == "oauth1" || method == "ec2credential"
		})
}

// Check implements providers.Checker.
func (p *provider) Check(ctx context.Context) error {
	// The version document needs no token. Inferences need a system reader,
	// where assignments would quietly be cut to a lesser credential's domain.
	path, doing := "", "reaching Keystone"
	if p.looksUp {
		path, doing = "role_inferences", "checking that the credential is a system reader's"
	}
	if err := p.api.get(ctx, call{path: path}, &struct{}{}); err != nil {
		return upstream.Outage(doing, err)
	}
	return nil
}

// validate does not send OpenStack-Identity-Access-Rules, so Keystone refuses
// application credentials with access rules, which we could not enforce.
func (p *provider) validate(ctx context.Context, token string) (*tokenBody, error) {
	var reply struct {
		Token tokenBody `json:"token"`
	}
	err := p.api.get(ctx, call{path: "auth/tokens?nocatalog", userToken: token, subject: token}, &reply)
	if _, login := errors.AsType[loginError](err); login {
		return nil, err
	}
	switch status := upstream.Status(err); {
	case err == nil:
		return &reply.Token, nil
	// With a service credential, 401 and 403 are about us and not about the token.
	case status == http.StatusNotFound, status == http.StatusUnauthorized && p.api.service == nil:
		return nil, providers.Refuse("Keystone does not accept the token: it is expired, revoked or unknown; sign in again")
	case status == http.StatusForbidden && p.api.service == nil:
		return nil, providers.Refuse("Keystone does not let this token validate itself: the provider needs a credential")
	}
	return nil, upstream.Outage("validating a token at Keystone", err)
}

func (t *tokenBody) identity() (providers.Identity, error) {
	var scope string
	domain := t.User.Domain.ID
	switch {
	case t.Project != nil:
		scope, domain = string(v1alpha1.ProjectScope)+":"+t.Project.ID, t.Project.Domain.ID
	case t.Domain != nil:
		scope, domain = string(v1alpha1.DomainScope)+":"+t.Domain.ID, t.Domain.ID
	}
	if t.User.ID == "" || t.User.Name == "" || t.User.Domain.Name == "" || domain == "" || domain == systemClaim || t.ExpiresAt.IsZero() {
		return providers.Identity{}, errors.New("validating a token at Keystone: the reply lacks the user, the domain or the expiry")
	}
	identity := providers.Identity{Name: t.User.Name, UID: t.User.ID, Realm: t.User.Domain.Name, Claim: domain, Expires: t.ExpiresAt}
	identity.Extra = map[string][]string{}
	if scope == "" && t.System != nil && t.System.All {
		scope, identity.Claim = string(v1alpha1.SystemScope), systemClaim
	}
	if scope != "" {
		roles := make([]string, len(t.Roles))
		for i, role := range t.Roles {
			roles[i] = role.Name
		}
		// Keystone's order varies, and the API server caches by the whole user.
		slices.Sort(roles)
		identity.Extra[v1alpha1.KeystoneScopeExtra], identity.Extra[v1alpha1.KeystoneRolesExtra] = []string{scope}, roles
	}
	return identity, nil
}

// groups returns a user's groups in one domain, or with none in all. Names carry the
// user's domain, so another domain's "admins" would pass for that one's.
func (p *provider) groups(ctx context.Context, token, userID, domainID string) ([]string, error) {
	var reply struct {
		Groups []struct {
			Name     string `json:"name"`
			DomainID string `json:"domain_id"`
		} `json:"groups"`
		listing
	}
	if err := p.api.list(ctx, call{path: "users/" + url.PathEscape(userID) + "/groups", userToken: token}, &reply); err != nil {
		return nil, upstream.Outage("listing a user's groups at Keystone", err)
	}
	var groups []string
	for _, group := range reply.Groups {
		if domainID == "" || group.DomainID == domainID {
			groups = append(groups, group.Name)
		}
	}
	slices.Sort(groups)
	return groups, nil
}
