package tokenreview

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers"
)

const loginLifetime = 15 * time.Minute

// LoginIssuer is the iss claim of the tokens that LogIn issues. It is not a URL, so no OIDC provider can use it.
const LoginIssuer = "tenantgate.io/login"

var loginShape = providers.Shape{Issuer: LoginIssuer}

// loginClaims hold the provider's answer, not the final user. The tenant and the names are therefore checked again each
// time the token is used.
type loginClaims struct {
	Issuer   string   `json:"iss"`
	Expiry   int64    `json:"exp"`
	Provider string   `json:"provider"`
	Name     string   `json:"sub"`
	UID      string   `json:"uid,omitempty"`
	Groups   []string `json:"groups,omitempty"`
	Tenant   string   `json:"tenant,omitempty"`
}

// LogIn exchanges a password or a certificate for a token. Every replica with the same keys accepts the token. For
// wrong credentials, the error wraps a *providers.Refusal.
func (a *Authenticator) LogIn(
	ctx context.Context, credentials providers.Credentials,
) (token string, expires time.Time, err error) {
	snapshot, err := a.source.Snapshot()
	if err != nil {
		return "", time.Time{}, err
	}
	link, identity, err := tryLoginProviders(ctx, a.source.Chain(), credentials)
	if err != nil {
		return "", time.Time{}, err
	}
	who, err := link.user(snapshot, identity)
	if err != nil {
		return "", time.Time{}, err
	}
	// Put the tenant in the token, so that a later change to the provider cannot move the token to another tenant.
	identity.Tenant = who.GetExtra()[v1alpha1.TenantKey][0]
	expires = time.Now().Add(loginLifetime).Truncate(time.Second)
	if !identity.Expires.IsZero() && identity.Expires.Before(expires) {
		expires = identity.Expires
	}
	token, err = a.options.LoginKeys.sign(loginClaims{
		Issuer: loginShape.Issuer, Expiry: expires.Unix(), Provider: link.name,
		Name: identity.Name, UID: identity.UID, Groups: identity.Groups, Tenant: identity.Tenant,
	})
	return token, expires, err
}

// tryLoginProviders returns the answer of the first provider that accepts or refuses the credentials.
func tryLoginProviders(
	ctx context.Context, chain *Chain, credentials providers.Credentials,
) (*Link, providers.Identity, error) {
	// If a provider fails, try the others. If none of them recognizes the credentials, report the failure instead of a
	// refusal: the credentials may belong to the provider that failed.
	var outage error
	for _, link := range chain.local {
		login, ok := link.provider.(providers.Login)
		if !ok {
			continue
		}
		identity, ok, err := login.LogIn(ctx, credentials)
		_, refused := errors.AsType[*providers.Refusal](err)
		if ok || refused {
			return link, identity, err
		}
		if err != nil {
			outage = fmt.Errorf("provider %q: %w", link.name, err)
		}
	}
	if outage != nil {
		return nil, providers.Identity{}, outage
	}
	if credentials.Username == "" {
		return nil, providers.Identity{}, providers.Refuse("no provider trusts the certificate's CA")
	}
	return nil, providers.Identity{},
		providers.Refuse("wrong user name or password; if other tenants have users of that name, " +
			"give yours with --tenant or ?tenant=")
}

// verifyLoginToken checks a token that LogIn issued. It returns the provider that the user logged in with, and the
// identity that the provider gave at that time.
func (a *Authenticator) verifyLoginToken(chain *Chain, token string) (*Link, providers.Identity, error) {
	claims, err := a.options.LoginKeys.verify(token)
	if err != nil {
		return nil, providers.Identity{}, fmt.Errorf("login token: %w", err)
	}
	for _, link := range chain.local {
		if _, ok := link.provider.(providers.Login); !ok || link.name != claims.Provider {
			continue
		}
		if !time.Now().Before(time.Unix(claims.Expiry, 0)) {
			return link, providers.Identity{}, providers.Refuse("the token has expired: sign in again")
		}
		return link, providers.Identity{
			Name: claims.Name, UID: claims.UID, Groups: claims.Groups, Tenant: claims.Tenant,
		}, nil
	}
	return nil, providers.Identity{}, providers.Refuse("login token: provider %q is gone", claims.Provider)
}
