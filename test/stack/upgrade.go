//go:build e2e

package stack

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"

	"github.com/tenantgate/tenantgate/internal/pki"
)

// UpFromManifests is Up for a released binary. It installs tenantgate from the
// output of "manifests", without Helm, and starts no Keystone. It applies no
// tenants. Call Down even if it fails.
func (s *Stack) UpFromManifests(ctx context.Context) (err error) {
	if err := s.newAuthority(); err != nil {
		return err
	}
	if s.Issuer, err = newIssuer(s.authority); err != nil {
		return err
	}
	if _, err := s.Tenantgate(ctx, "certs"); err != nil {
		return err
	}
	s.Views = FreeAddress()
	if s.Gate, err = s.NewGateOf(s.Binary, "tenantgate", "--views-listen="+s.Views); err != nil {
		return err
	}
	if err := s.startControlPlaneWithWebhooks(ctx); err != nil {
		return err
	}
	return s.startGateFromManifests(ctx)
}

// NewGateOf defines a replica of the given binary. Unlike NewGate, it uses only flags that have been released.
func (s *Stack) NewGateOf(binary, name string, flags ...string) (*Gate, error) {
	client, err := s.ClientWith("pki/client")
	listen, ops, login := FreeAddress(), FreeAddress(), FreeAddress()
	return &Gate{
		URL: "https://" + listen, LoginURL: "https://" + login, ops: "http://" + ops,
		client: client, Process: &Process{
			Name: name, dir: s.Dir, ready: answers(http.DefaultClient, "http://"+ops+"/readyz"),
			Args: append([]string{
				binary, "serve", "--listen=" + listen, "--ops-listen=" + ops, "--login-listen=" + login,
				"--kubeconfig=tenantgate.kubeconfig", "--exempt-namespace=" + ExemptNamespace, "--log-level=debug",
				"--tls-cert-file=pki/server.crt", "--tls-private-key-file=pki/server.key",
				"--client-ca-file=pki/ca.crt",
			}, flags...),
		},
	}, err
}

// OpsURL is where the replica serves its probes and metrics.
func (g *Gate) OpsURL() string { return g.ops }

// ClientWith returns a client of tenantgate that presents NAME.crt and NAME.key from Dir.
func (s *Stack) ClientWith(name string) (*http.Client, error) {
	ca, caErr := os.ReadFile(filepath.Join(s.Dir, "pki", "ca.crt"))
	cert, certErr := os.ReadFile(filepath.Join(s.Dir, name+".crt"))
	key, keyErr := os.ReadFile(filepath.Join(s.Dir, name+".key"))
	return httpsClient(ca, pki.Pair{Cert: cert, Key: key}), errors.Join(caErr, certErr, keyErr)
}
