// Package upstream decides what may pass between tenantgate and an identity
// service: where tokens go, how much is read back, and what an error may say.
package upstream

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/internal/text"
)

const (
	maxReply = 8 << 20
	timeout  = 5 * time.Second
)

// StatusError is a reply other than a success. It has none of the reply's
// text: Keystone's can quote the token.
type StatusError struct{ Code int }

func (e *StatusError) Error() string { return fmt.Sprintf("answered HTTP %d", e.Code) }

// Status returns the HTTP status behind an error of the client's, or 0.
func Status(err error) int {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return status.Code
	}
	return 0
}

// forbiddenError is an address that the provider's settings do not permit.
type forbiddenError struct{ error }

// NewClient returns a client that follows no redirect, since one would carry
// the token along, and that turns every reply but a 2xx into a *StatusError.
func NewClient(config providers.Config, connection v1alpha1.Connection) (*http.Client, error) {
	tlsConfig := &tls.Config{MinVersion: tls.VersionTLS12}
	if connection.CA != nil {
		pem, err := config.Read(connection.CA)
		if err != nil {
			return nil, err
		}
		tlsConfig.RootCAs = x509.NewCertPool()
		if !tlsConfig.RootCAs.AppendCertsFromPEM(text.Clean(pem)) {
			return nil, &providers.InputError{Input: connection.CA, Cause: "holds no PEM certificate"}
		}
	}
	return &http.Client{Timeout: timeout, Transport: guard{connection, &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSClientConfig:     tlsConfig,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 15 * time.Second, PingTimeout: timeout},
		MaxIdleConnsPerHost: 16,
		IdleConnTimeout:     30 * time.Second,
	}}}, nil
}

type guard struct {
	connection v1alpha1.Connection
	next       http.RoundTripper
}

func (g guard) RoundTrip(request *http.Request) (*http.Response, error) {
	// Checked for each request, because discovery documents name further addresses.
	if err := g.connection.Permits(request.URL); err != nil {
		return nil, forbiddenError{fmt.Errorf("address %q: %w", request.URL.Host, err)}
	}
	reply, err := g.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if reply.StatusCode/100 != 2 {
		_, _ = io.CopyN(io.Discard, reply.Body, 4<<10) // lets the connection be reused
		_ = reply.Body.Close()
		return nil, &StatusError{reply.StatusCode}
	}
	reply.Body = http.MaxBytesReader(nil, reply.Body, maxReply)
	return reply, nil
}

// Outage describes a failed call. Libraries quote replies in their errors, so
// only causes that are known to hold none are passed on.
func Outage(doing string, err error) error {
	return fmt.Errorf("%s: %w", doing, safeCause(err))
}

func safeCause(err error) error {
	if cause, ok := errors.AsType[*StatusError](err); ok {
		return cause
	}
	if cause, ok := errors.AsType[forbiddenError](err); ok {
		return cause
	}
	if cause, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return cause
	}
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		return cause
	}
	if cause, ok := errors.AsType[net.Error](err); ok && cause.Timeout() {
		return context.DeadlineExceeded
	}
	if errors.Is(err, context.Canceled) {
		return context.Canceled
	}
	return errors.New("the reply was cut short, too large or not in the expected format")
}
