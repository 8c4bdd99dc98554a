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
	"strconv"
	"time"

	"github.com/tenantgate/tenantgate/api/text"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers"
)

const (
	maxReply = 8 << 20
	timeout  = 5 * time.Second
)

// StatusError is a reply whose status is not 2xx. It holds no text from the reply, because Keystone's error text can
// quote the token.
type StatusError struct {
	Code       int
	retryAfter time.Duration
}

func (e *StatusError) Error() string { return fmt.Sprintf("answered HTTP %d", e.Code) }

// Status returns the HTTP status of the *StatusError that err wraps, or 0.
func Status(err error) int {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return status.Code
	}
	return 0
}

// safeError is an error whose text tenantgate wrote, so it is safe to log.
type safeError struct{ error }

func (e safeError) Unwrap() error { return e.error }

// Errorf returns an error whose text Outage keeps. The text must not quote an upstream's reply.
func Errorf(format string, args ...any) error { return safeError{fmt.Errorf(format, args...)} }

// NewClient returns a client for an upstream. The client turns every reply other than 2xx into a *StatusError. It
// therefore follows no redirect, which would send the token to another address.
func NewClient(
	config providers.Config, connection v1alpha1.Connection, identities ...tls.Certificate,
) (*http.Client, error) {
	tlsConfig := &tls.Config{MinVersion: tls.VersionTLS12, Certificates: identities}
	if connection.CA != nil {
		var err error
		if tlsConfig.RootCAs, err = ReadCA(config, connection.CA); err != nil {
			return nil, err
		}
	}
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSClientConfig:     tlsConfig,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 15 * time.Second, PingTimeout: timeout},
		MaxIdleConnsPerHost: 16,
		IdleConnTimeout:     30 * time.Second,
	}
	return &http.Client{Timeout: timeout, Transport: guardedTransport{connection, config.Observe, transport}}, nil
}

// ReadCA returns the certificates of an input.
func ReadCA(config providers.Config, input *v1alpha1.Input) (*x509.CertPool, error) {
	pem, err := config.Read(input)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(text.Clean(pem)) {
		return nil, &providers.InputError{Input: input, Cause: "holds no PEM certificate"}
	}
	return pool, nil
}

type guardedTransport struct {
	connection v1alpha1.Connection
	observe    func(status int, took time.Duration)
	next       http.RoundTripper
}

func (g guardedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	// Check every request, not only the configured URL: a discovery document can name other addresses.
	if err := g.connection.Permits(request.URL); err != nil {
		return nil, Errorf("address %q: %w", request.URL.Host, err)
	}
	start := time.Now()
	reply, err := g.next.RoundTrip(request)
	if g.observe != nil {
		status := 0
		if err == nil {
			status = reply.StatusCode
		}
		g.observe(status, time.Since(start))
	}
	if err != nil {
		return nil, err
	}
	if reply.StatusCode/100 != 2 {
		_, _ = io.CopyN(io.Discard, reply.Body, 4<<10) // lets the connection be reused
		_ = reply.Body.Close()
		seconds, _ := strconv.ParseUint(reply.Header.Get("Retry-After"), 10, 16) // 0 unless it is a plain number
		return nil, &StatusError{reply.StatusCode, time.Duration(seconds) * time.Second}
	}
	reply.Body = http.MaxBytesReader(nil, reply.Body, maxReply)
	return reply, nil
}

// Outage returns the error for a failed call. Libraries quote replies in their errors, so Outage keeps only the causes
// that are known to contain no text from a reply.
func Outage(doing string, err error) error {
	return fmt.Errorf("%s: %w", doing, safeCause(err))
}

func safeCause(err error) error {
	if cause, ok := errors.AsType[safeError](err); ok {
		return cause
	}
	if cause, ok := errors.AsType[*StatusError](err); ok {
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
