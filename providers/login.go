package providers

import (
	"context"
	"crypto/x509"
)

// Login is a Provider for passwords or client certificates, which the API server never passes to a token webhook.
// tenantgate exchanges them for a token of its own.
type Login interface {
	Provider
	// LogIn checks credentials. Its results mean the same as those of Authenticate.
	LogIn(context.Context, Credentials) (Identity, bool, error)
}

// Credentials are a password or a certificate.
type Credentials struct {
	Username, Password string
	// Tenant, if set, chooses between users that have the same name in different tenants.
	Tenant string
	// Certificates is the client's chain, leaf first. The client has proved that it holds the leaf's key, but the chain
	// has not been verified.
	Certificates []*x509.Certificate
}

// NoTokens implements Authenticate for a Login that has no tokens of its own. Embed it.
type NoTokens struct{}

// Authenticate recognizes no token.
func (NoTokens) Authenticate(context.Context, string) (Identity, bool, error) {
	return Identity{}, false, nil
}
