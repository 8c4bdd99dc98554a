//go:build e2e

// Package stack runs a real control plane without nodes, a real Keystone, an
// OIDC issuer and tenantgate, on loopback and on Linux. tenantgate is installed
// from its own commands' output, unchanged.
package stack

import (
	"context"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tenantgate/tenantgate/internal/pki"
)

// Stack keeps all its files in Dir.
type Stack struct {
	// Chart is the directory of the Helm chart.
	Dir, Binary, Chart string
	// Managed gives the API server none of tenantgate's flags. Tenants' users then talk to the gateway.
	Managed bool

	Etcd, APIServer, ControllerManager *Process
	// Gate is the replica that the API server calls.
	Gate     *Gate
	Keystone *Keystone
	Issuer   *Issuer

	// Admin is in system:masters. Manifests is the output of "tenantgate manifests".
	Admin     User
	Manifests string
	// Views is where Gate serves organizations and projects. RegisterViews tells the API server.
	Views string
	// GatewayURL is where Gate serves the gateway.
	GatewayURL string

	authority *pki.Authority
	apiURL    string

	// These are set only for a managed cluster.
	services  services
	loginURL  string
	gatewayCA []byte
}

// Up starts everything and applies the example tenants. Call Down even if it fails.
func (s *Stack) Up(ctx context.Context) (err error) {
	if err := s.newAuthority(); err != nil {
		return err
	}
	if s.Issuer, err = newIssuer(s.authority); err != nil {
		return err
	}
	s.Keystone = newKeystone(filepath.Join(s.Dir, "keystone"))
	group, starting := errgroup.WithContext(ctx)
	group.Go(func() error { return s.Keystone.setUp(starting) })
	group.Go(func() error { return s.install(starting) })
	if err := group.Wait(); err != nil {
		return err
	}
	return s.applyExample(ctx)
}

// UpEmpty is like Up, without Keystone, the issuer and the example.
func (s *Stack) UpEmpty(ctx context.Context) error {
	if err := s.newAuthority(); err != nil {
		return err
	}
	return s.install(ctx)
}

// UpPlain starts only a control plane, which has never heard of tenantgate.
func (s *Stack) UpPlain(ctx context.Context) error {
	if err := s.newAuthority(); err != nil {
		return err
	}
	return s.startControlPlane(ctx, "--authorization-mode=Node,RBAC")
}

func (s *Stack) newAuthority() (err error) {
	s.authority, err = pki.NewAuthority("cluster-ca", 30*24*time.Hour)
	return err
}

// Down kills what Up started.
func (s *Stack) Down() {
	s.services.close()
	processes := []*Process{s.ControllerManager, s.APIServer, s.Etcd}
	if s.Gate != nil {
		processes = append(processes, s.Gate.Process)
	}
	if s.Keystone != nil {
		processes = append(processes, s.Keystone.Process)
	}
	for _, process := range processes {
		if process != nil {
			process.Kill()
		}
	}
	if s.Issuer != nil {
		_ = s.Issuer.server.Shutdown()
	}
}

// Tenantgate runs a command of the binary in Dir.
func (s *Stack) Tenantgate(ctx context.Context, args ...string) (string, error) {
	return run(ctx, s.Dir, "", nil, append([]string{s.Binary}, args...)...)
}
