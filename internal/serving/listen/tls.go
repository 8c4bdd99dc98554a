package listen

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"

	"k8s.io/client-go/util/cert"

	"github.com/tenantgate/tenantgate/internal/reload"
	"github.com/tenantgate/tenantgate/internal/telemetry"
)

// TLSFiles are PEM files. With no ClientCA, anybody may connect.
type TLSFiles struct{ Cert, Key, ClientCA string }

// Certificates are the last good content of TLSFiles. Connections that are open keep what they began with.
type Certificates struct {
	// Follow reloads them.
	Follow Task

	pair    atomic.Pointer[tls.Certificate]
	clients atomic.Pointer[x509.CertPool]
}

// Load reads the files, and has the metrics show when they expire.
func (f TLSFiles) Load(metrics *telemetry.Metrics, log *slog.Logger) (*Certificates, error) {
	c := &Certificates{}
	followPair, err := reload.Files(log, func(contents [][]byte) error {
		pair, err := tls.X509KeyPair(contents[0], contents[1])
		if err = cmp.Or(err, wholePEM(contents[0])); err == nil {
			c.pair.Store(&pair)
			metrics.SetExpiry(f.Cert, pair.Leaf.NotAfter)
		}
		return err
	}, f.Cert, f.Key)
	if err != nil {
		return nil, fmt.Errorf("loading %s and %s: %w", f.Cert, f.Key, err)
	}
	if c.Follow = followPair; f.ClientCA == "" {
		return c, nil
	}
	followCA, err := reload.Files(log, func(contents [][]byte) error {
		authorities, err := cert.ParseCertsPEM(contents[0])
		if err != nil {
			return errors.New("it holds no PEM certificate, or a broken one")
		}
		if err := wholePEM(contents[0]); err != nil {
			return err
		}
		pool := x509.NewCertPool()
		for _, authority := range authorities {
			pool.AddCert(authority)
		}
		c.clients.Store(pool)
		metrics.SetExpiry(f.ClientCA, slices.MaxFunc(authorities, func(a, b *x509.Certificate) int {
			return a.NotAfter.Compare(b.NotAfter)
		}).NotAfter)
		return nil
	}, f.ClientCA)
	if err != nil {
		return nil, fmt.Errorf("loading the client CA %s: %w", f.ClientCA, err)
	}
	c.Follow = func(ctx context.Context) error { return RunAll(ctx, 0, []Task{followPair, followCA}) }
	return c, nil
}

// Parsers skip a block that is cut short, which would drop an intermediate or a CA.
func wholePEM(content []byte) error {
	if bytes.Count(content, []byte("-----BEGIN")) != bytes.Count(content, []byte("-----END")) {
		return errors.New("a PEM block is cut short")
	}
	return nil
}

// Config requires a certificate of the client CA, if there is one.
func (c *Certificates) Config() *tls.Config {
	if c.clients.Load() == nil {
		return c.ConfigWith(tls.NoClientCert)
	}
	return c.ConfigWith(tls.RequireAndVerifyClientCert)
}

// ConfigWith is for a listener whose handler verifies clients by itself.
func (c *Certificates) ConfigWith(clientAuth tls.ClientAuthType) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS12, GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
			config := &tls.Config{
				MinVersion: tls.VersionTLS12, NextProtos: []string{"h2", "http/1.1"},
				Certificates: []tls.Certificate{*c.pair.Load()}, ClientAuth: clientAuth,
				SessionTicketsDisabled: true, // a resumed session would outlive its CA
			}
			if clientAuth == tls.RequireAndVerifyClientCert {
				config.ClientCAs = c.clients.Load()
			}
			return config, nil
		},
	}
}
