package providers

import (
	"context"
	"crypto/x509"
)

// Login is a Provider of credentials that the API server never passes to a
// token webhook. tenantgate trades them for a token of its own.
type Login interface {
	Provider
	// LogIn answers as Authenticate does.
	LogIn(context.Context, Credentials) (Identity, bool, error)
}

// Credentials are a password or a certificate.
type Credentials struct {
	Username, Password string
	// Tenant, if set, picks among users of one name.
	Tenant string
	// Certificates is an unverified chain, leaf first, whose key the client has proved to hold.
	Certificates []*x509.Certificate
}

// NoTokens completes a Login that has no tokens of its own.
type NoTokens struct{}

// Authenticate claims nothing.
func (NoTokens) Authenticate(context.Context, string) (Identity, bool, error) {
	return Identity{}, false, nil
}
