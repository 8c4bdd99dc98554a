package oidc

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/tenantgate/tenantgate/api/text"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/internal/upstream"
)

// The console signs people in with the authorization code flow and PKCE. These methods need spec.console.

type discovered struct {
	endpoint oauth2.Endpoint
	at       time.Time
}

func readClientSecret(config providers.Config) (string, error) {
	console := config.Spec.OIDC.Console
	if console == nil || console.ClientSecret == nil {
		return "", nil
	}
	content, err := config.Read(console.ClientSecret)
	return strings.TrimSpace(string(text.Clean(content))), err
}

// AuthCodeURL returns the address at which a browser signs in.
func (p *provider) AuthCodeURL(ctx context.Context, redirect, state, verifier string) (string, error) {
	client, err := p.oauthClient(ctx, redirect)
	if err != nil {
		return "", err
	}
	return client.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier), gooidc.Nonce(state)), nil
}

// Exchange trades the code for an ID token. The refresh token is empty if the issuer gives none.
func (p *provider) Exchange(ctx context.Context, redirect, state, verifier, code string) (id, refresh string, _ error) {
	client, err := p.oauthClient(ctx, redirect)
	if err != nil {
		return "", "", err
	}
	if id, refresh, err = tokensOf(
		client.Exchange(p.withClient(ctx), code, oauth2.VerifierOption(verifier)),
	); err != nil {
		return "", "", err
	}
	if verified, err := p.verify(ctx, id); err != nil {
		return "", "", err
	} else if verified.Nonce != state {
		return "", "", providers.Refuse("the issuer's token is for another sign-in")
	}
	return id, refresh, nil
}

// Renew trades a refresh token for new tokens.
func (p *provider) Renew(ctx context.Context, old string) (id, refresh string, _ error) {
	client, err := p.oauthClient(ctx, "")
	if err != nil {
		return "", "", err
	}
	return tokensOf(client.TokenSource(p.withClient(ctx), &oauth2.Token{RefreshToken: old}).Token())
}

func tokensOf(reply *oauth2.Token, err error) (id, refresh string, _ error) {
	if status := upstream.Status(err); status == http.StatusBadRequest || status == http.StatusUnauthorized {
		return "", "", providers.Refuse("the issuer refused to give a token, with HTTP %d", status)
	} else if err != nil {
		return "", "", upstream.Outage("asking the issuer for a token", err)
	}
	if id, _ = reply.Extra("id_token").(string); id == "" {
		return "", "", providers.Refuse("the issuer gave no ID token")
	}
	return id, reply.RefreshToken, nil
}

func (p *provider) withClient(ctx context.Context) context.Context {
	return context.WithValue(ctx, oauth2.HTTPClient, p.keys.client)
}

func (p *provider) oauthClient(ctx context.Context, redirect string) (*oauth2.Config, error) {
	known := p.discovered.Load()
	if known == nil || time.Since(known.at) > refreshAge {
		metadata, err := p.keys.discover(ctx)
		if err != nil {
			return nil, err
		}
		// The browser goes there, so the client's own check of each address does not cover it.
		if address, err := url.Parse(metadata.AuthURL); err != nil || p.spec.Permits(address) != nil {
			return nil, upstream.Errorf("the issuer's authorization_endpoint is not an https address")
		}
		known = &discovered{oauth2.Endpoint{AuthURL: metadata.AuthURL, TokenURL: metadata.TokenURL}, time.Now()}
		if p.clientSecret == "" {
			known.endpoint.AuthStyle = oauth2.AuthStyleInParams
		}
		p.discovered.Store(known)
	}
	return &oauth2.Config{
		ClientID: p.spec.Console.ClientID, ClientSecret: p.clientSecret, Endpoint: known.endpoint,
		RedirectURL: redirect, Scopes: slices.Concat([]string{gooidc.ScopeOpenID}, p.spec.Console.Scopes),
	}, nil
}
