package doctor

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/url"
	"slices"
	"time"

	"k8s.io/client-go/util/cert"
)

const expiresSoon = 30 * 24 * time.Hour

func (e *examination) certificates(ctx context.Context) error {
	for _, file := range e.CertificateFiles {
		chain, err := cert.CertsFromFile(file)
		if err != nil {
			return err
		}
		e.expiry(file, chain[0])
	}
	if e.webhooks == nil || len(e.webhooks.Webhooks) == 0 || e.webhooks.Webhooks[0].ClientConfig.URL == nil {
		e.found(Warning, "", "no webhook is registered, so the serving certificate cannot be found")
		return nil
	}
	config := e.webhooks.Webhooks[0].ClientConfig
	if authorities, err := cert.ParseCertsPEM(config.CABundle); err == nil {
		e.expiry("the webhooks' CA", slices.MaxFunc(authorities, func(a, b *x509.Certificate) int {
			return a.NotAfter.Compare(b.NotAfter)
		}))
	}
	address, err := url.Parse(*config.URL)
	if err != nil {
		return err
	}
	// Only the certificate is read, and nothing is sent. Verifying it would hide one that has expired.
	var served *x509.Certificate
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: 3 * time.Second}, Config: &tls.Config{
		InsecureSkipVerify: true, //nolint:gosec // as above
		VerifyConnection: func(state tls.ConnectionState) error {
			served = state.PeerCertificates[0]
			return nil
		},
	}}
	if connection, err := dialer.DialContext(ctx, "tcp",
		net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "443"))); err == nil {
		_ = connection.Close()
	}
	if served == nil {
		e.found(Warning, "run this on a control-plane node, or give --cert-file",
			"%s cannot be reached from here, so its certificate is not checked", address.Host)
	} else {
		e.expiry("the serving certificate at "+address.Host, served)
	}
	return nil
}

func (e *examination) expiry(what string, certificate *x509.Certificate) {
	const mend = "renew it: open connections go on working, and the next new one fails"
	switch left, when := time.Until(certificate.NotAfter), certificate.NotAfter.UTC().Format(time.RFC3339); {
	case left <= 0:
		e.found(Failure, mend, "%s expired at %s", what, when)
	case left < expiresSoon:
		e.found(Warning, mend, "%s expires at %s", what, when)
	}
}
