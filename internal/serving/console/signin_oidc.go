package console

import (
	"context"
	"crypto/rand"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/oauth2"

	"github.com/tenantgate/tenantgate/cache"
	"github.com/tenantgate/tenantgate/providers"
)

const (
	maxAttempt  = 10 * time.Minute
	renewBefore = time.Minute
)

// issuer is what the OIDC provider offers the console.
type issuer interface {
	AuthCodeURL(ctx context.Context, redirect, state, verifier string) (string, error)
	Exchange(ctx context.Context, redirect, state, verifier, code string) (id, refresh string, _ error)
	Renew(ctx context.Context, old string) (id, refresh string, _ error)
}

// codeAttempt is in a cookie while the browser is at the issuer. So only that browser can finish the sign-in.
type codeAttempt struct {
	Provider string `json:"provider"`
	State    string `json:"state"`
	Verifier string `json:"verifier"`
	Next     string `json:"next"`
}

type renewal struct{ token, refresh string }

// issuerClient is a provider that has spec.oidc.console.
type issuerClient struct {
	issuer
	url, tokenPrefix string
}

func (c *console) issuerCalled(name string) (*issuerClient, error) {
	client, spec, err := clientOf[issuer](c, name)
	if err != nil || spec.OIDC == nil || spec.OIDC.Console == nil {
		return nil, providers.Refuse("that identity provider is not set up for the console, or is broken")
	}
	return &issuerClient{client, spec.OIDC.IssuerURL, spec.TokenPrefix}, nil
}

func (v *visit) callbackURL() string { return v.origin() + root + "callback" }

func (v *visit) goToIssuer() error {
	attempt := codeAttempt{
		chi.URLParam(v.in, "provider"), rand.Text(), oauth2.GenerateVerifier(), safeNext(v.query("next")),
	}
	client, err := v.console.issuerCalled(attempt.Provider)
	if err != nil {
		return err
	} else if !v.console.Login.Admits(v.in, "", "") {
		return errTooManyAttempts
	}
	address, err := client.AuthCodeURL(v.in.Context(), v.callbackURL(), attempt.State, attempt.Verifier)
	if err == nil {
		err = v.console.attempts.Write(v.out, attempt, time.Now().Add(maxAttempt))
	}
	if err == nil {
		http.Redirect(v.out, v.in, address, http.StatusSeeOther)
	}
	return err
}

func (v *visit) returnFromIssuer() error {
	attempt, ok := v.console.attempts.Read(v.in)
	if !ok || v.query("state") != attempt.State {
		return providers.Refuse("this sign-in was not started in this browser, or it took more than 10 minutes")
	}
	v.console.attempts.Clear(v.out)
	client, err := v.console.issuerCalled(attempt.Provider)
	switch from := v.query("iss"); {
	case err != nil:
		return err
	case v.query("code") == "":
		return providers.Refuse("the identity provider did not sign you in")
	case from != "" && from != client.url:
		return providers.Refuse("the answer came from another issuer than the one that was asked")
	case !v.console.Login.Admits(v.in, "", ""):
		return errTooManyAttempts
	}
	id, refresh, err := client.Exchange(
		v.in.Context(),
		v.callbackURL(),
		attempt.State,
		attempt.Verifier,
		v.query("code"),
	)
	if err == nil {
		err = v.begin(signIn{
			Token: client.tokenPrefix + id, Refresh: refresh, Renew: renewalTime(id),
			Method: byOIDC, Provider: attempt.Provider,
		})
	}
	if err != nil {
		return err
	}
	return v.redirect(attempt.Next, "")
}

// renewalTime does not verify the token. The cluster does, for each request.
func renewalTime(token string) time.Time {
	var claims jwt.RegisteredClaims
	if _, _, err := jwt.NewParser().ParseUnverified(token, &claims); err != nil || claims.ExpiresAt == nil {
		return time.Now()
	}
	return claims.ExpiresAt.Add(-renewBefore)
}

// renew replaces an ID token that is about to expire. If the issuer refuses, the sign-in ends with the old token.
func (v *visit) renew() error {
	current := &v.signIn
	if current.Refresh == "" || time.Now().Before(current.Renew) {
		return nil
	}
	client, err := v.console.issuerCalled(current.Provider)
	if err != nil {
		return nil
	}
	old := current.Refresh
	renewed, err := v.console.renewals.Get(v.in.Context(), current.ID+old,
		func(ctx context.Context) (answer cache.Answer[renewal], err error) {
			answer.Expires = time.Now().Add(renewBefore / 2)
			if answer.Value.token, answer.Value.refresh, err = client.Renew(ctx, old); isRefusal(err) {
				answer.Refusal, err = true, nil
			}
			return answer, err
		})
	if err != nil && time.Now().After(current.Renew.Add(renewBefore)) {
		return err // an outage must not sign the user out
	} else if renewed.token == "" {
		return nil
	}
	current.Token, current.Refresh = client.tokenPrefix+renewed.token, renewed.refresh
	current.Renew = renewalTime(renewed.token)
	return v.console.signIns.Write(v.out, *current, current.Expires)
}
