//go:build e2e

// Package stack runs a real control plane without nodes, a real Keystone, an
// OIDC issuer and tenantgate, on loopback and on Linux. tenantgate is installed
// from its own commands' output, unchanged.
package stack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tenantgate/tenantgate/examples"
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

// installChart leaves the Gate to stand in for its pod, with its service account: there are no nodes.
func (s *Stack) installChart(ctx context.Context, values ...string) error {
	_, err := s.Admin.Run(ctx, "", append(
		[]string{"helm", "install", "tenantgate", s.Chart, "-n", "tenantgate-system", "--create-namespace"},
		values...)...)
	if err != nil {
		return err
	}
	token, err := s.Admin.Kubectl(ctx, "-n", "tenantgate-system", "create", "token", "tenantgate", "--duration=720h")
	if err == nil {
		_, err = s.DirectUser("account", strings.TrimSpace(token))
	}
	return err
}

// RegisterViews is not part of Up: while the Gate is down, an APIService keeps namespaces from terminating.
func (s *Stack) RegisterViews(ctx context.Context) error {
	if s.Managed {
		return nil // the gateway serves them
	}
	manifests, err := s.Tenantgate(ctx, "manifests", "--url="+s.Gate.URL,
		"--views="+strings.Replace(s.Views, "127.0.0.1", "localhost", 1))
	if err == nil {
		_, err = s.Admin.Apply(ctx, manifests)
	}
	if err == nil {
		_, err = s.Admin.Kubectl(ctx, "wait", "--for=condition=Available", "apiservice/v1alpha1.views.tenantgate.io")
	}
	return err
}

// install follows docs/how-to/install-by-hand.md.
func (s *Stack) install(ctx context.Context) error {
	if s.Managed {
		return s.installManaged(ctx)
	}
	if _, err := s.Tenantgate(ctx, "certs"); err != nil {
		return err
	}
	var err error
	gateway := FreeAddress()
	s.Views, s.GatewayURL = FreeAddress(), "https://"+gateway
	if s.Gate, err = s.NewGate(
		"tenantgate",
		"--kubeconfig=account.kubeconfig",
		"--views-listen="+s.Views,
		"--gateway-listen="+gateway,
		"--console",
		"--inventory-kind=networking.k8s.io/v1/Ingress,example.com/v1/Absent",
	); err != nil {
		return err
	}
	flags, err := s.WriteAPIServerFiles(ctx)
	if err != nil {
		return err
	}
	if err := s.startControlPlane(ctx, flags...); err != nil {
		return err
	}
	if err := s.installChart(ctx, "--set=url="+s.Gate.URL, "--set-file=tls.ca=pki/ca.crt"); err != nil {
		return err
	}
	if err := s.ApplyManifests(ctx); err != nil {
		return err
	}
	if err := s.createLoginKeys(ctx); err != nil {
		return err
	}
	return s.Gate.Up(ctx)
}

func (s *Stack) applyExample(ctx context.Context) error {
	if err := os.WriteFile(filepath.Join(s.Dir, "clouds.yaml"),
		[]byte(s.Keystone.CloudsYAML("webhook", "Default", "system_scope: all")), 0o600); err != nil {
		return err
	}
	_, secretErr := s.Admin.Kubectl(ctx, "-n", "tenantgate-system", "create", "secret", "generic", "providers",
		"--from-file=clouds.yaml", "--from-file=issuer-ca.crt=cluster-ca.crt",
		"--from-literal=client-secret="+s.Issuer.server.ClientSecret)
	values := map[string]string{
		"KEYSTONE_URL": s.Keystone.URL, "ISSUER_URL": s.Issuer.URL,
		"ACME_DOMAIN_ID": s.Keystone.ID("domain:acme"), "GLOBEX_DOMAIN_ID": s.Keystone.ID("domain:globex"),
		"ACME_WEB_PROJECT_ID":   s.Keystone.ID("project:acme/web"),
		"ACME_DATA_PROJECT_ID":  s.Keystone.ID("project:acme/data"),
		"GLOBEX_WEB_PROJECT_ID": s.Keystone.ID("project:globex/web"),
	}
	_, applyErr := s.Admin.Apply(ctx, os.Expand(examples.Cluster, func(name string) string { return values[name] }))
	if err := errors.Join(secretErr, applyErr); err != nil {
		return err
	}
	if _, err := s.Admin.Kubectl(ctx, "wait", "--for=condition=Ready", "--timeout=90s", "tenants,identityproviders",
		"--all"); err != nil {
		return fmt.Errorf("%w\n%s", err, s.Gate.Log())
	}
	return nil
}
