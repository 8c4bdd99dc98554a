//go:build e2e

package stack

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"html/template"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"
	"golang.org/x/oauth2"

	"github.com/tenantgate/tenantgate/internal/pki"
)

// Issuer is mockoidc, an OpenID provider that this project did not write, over TLS.
type Issuer struct {
	URL    string
	server *mockoidc.MockOIDC
	client *http.Client
	// Fault, if it holds a handler, answers every request instead of the issuer.
	Fault *atomic.Pointer[http.HandlerFunc]
}

func newIssuer(authority *pki.Authority) (*Issuer, error) {
	pair, err := authority.Server("127.0.0.1")
	if err != nil {
		return nil, err
	}
	certificate, err := tls.X509KeyPair(pair.Cert, pair.Key)
	if err != nil {
		return nil, err
	}
	server, err := mockoidc.NewServer(nil)
	if err != nil {
		return nil, err
	}
	server.ClientID, server.AccessTTL = "kubernetes", 24*time.Hour
	config := &tls.Config{MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{certificate}}
	listener, err := tls.Listen("tcp", "127.0.0.1:0", config)
	if err != nil {
		return nil, err
	}
	fault := new(atomic.Pointer[http.HandlerFunc])
	err = server.AddMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
			if handler := fault.Load(); handler != nil {
				(*handler)(out, in)
			} else if !asksForUser(server, out, in) {
				next.ServeHTTP(out, in)
			}
		})
	})
	if err != nil {
		return nil, err
	}
	if err := server.Start(listener, config); err != nil {
		return nil, err
	}
	client := httpsClient(authority.Cert)
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Issuer{URL: server.Issuer(), server: server, client: client, Fault: fault}, nil
}

// mockoidc has no sign-in page, so a browser gets this one.
var signInPage = template.Must(template.New("").Parse(`<!doctype html><html lang="en"><title>Example issuer</title>
<h1>Example issuer</h1><p><a href="{{.}}&amp;as=dana">Sign in as dana</a>, a member of acme.
<p><a href="{{.}}&amp;as=gina">Sign in as gina</a>, the owner of globex.`))

var browserUsers = map[string]employee{
	"dana": {Username: "dana", Org: "acme-inc", Groups: []string{"devs"}},
	"gina": {Username: "gina", Org: "globex-ltd"},
}

// asksForUser serves that page for a request with PKCE, which only the console makes.
func asksForUser(server *mockoidc.MockOIDC, out http.ResponseWriter, in *http.Request) bool {
	query := in.URL.Query()
	if user, isChosen := browserUsers[query.Get("as")]; isChosen {
		server.QueueUser(user)
	} else if query.Get("code_challenge_method") == "S256" {
		_ = signInPage.Execute(out, in.URL.RequestURI())
		return true
	}
	return false
}

// Token goes through the authorization code flow, and returns the ID token.
func (i *Issuer) Token(ctx context.Context, name, org string, groups ...string) (string, error) {
	i.server.QueueUser(employee{Username: name, Org: org, Groups: groups})
	config := oauth2.Config{
		ClientID: i.server.ClientID, ClientSecret: i.server.ClientSecret, Scopes: []string{"openid"},
		RedirectURL: "http://127.0.0.1/callback",
		Endpoint: oauth2.Endpoint{
			AuthURL: i.server.AuthorizationEndpoint(), TokenURL: i.server.TokenEndpoint(),
			AuthStyle: oauth2.AuthStyleInParams,
		},
	}
	reply, err := i.client.Get(config.AuthCodeURL("state"))
	if err != nil {
		return "", err
	}
	callback, err := url.Parse(reply.Header.Get("Location"))
	if err = errors.Join(err, reply.Body.Close()); err != nil {
		return "", err
	}
	tokens, err := config.Exchange(context.WithValue(ctx, oauth2.HTTPClient, i.client), callback.Query().Get("code"))
	if err != nil {
		return "", err
	}
	token, _ := tokens.Extra("id_token").(string)
	return token, nil
}

// employee is both a mockoidc.User and its claims.
type employee struct {
	*mockoidc.IDTokenClaims
	Username string   `json:"preferred_username"`
	Org      string   `json:"org"`
	Groups   []string `json:"groups,omitempty"`
}

func (e employee) ID() string { return e.Org + "/" + e.Username }

func (e employee) Userinfo([]string) ([]byte, error) { return json.Marshal(e) }

func (e employee) Claims(_ []string, standard *mockoidc.IDTokenClaims) (jwt.Claims, error) {
	e.IDTokenClaims = standard
	return e, nil
}
