//go:build e2e

package stack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenantgate/tenantgate/examples"
)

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
	if err := s.startControlPlaneWithWebhooks(ctx); err != nil {
		return err
	}
	if err := s.installChart(ctx, "--set=url="+s.Gate.URL, "--set-file=tls.ca=pki/ca.crt"); err != nil {
		return err
	}
	return s.startGateFromManifests(ctx)
}

func (s *Stack) startControlPlaneWithWebhooks(ctx context.Context) error {
	flags, err := s.WriteAPIServerFiles(ctx)
	if err != nil {
		return err
	}
	return s.startControlPlane(ctx, flags...)
}

func (s *Stack) startGateFromManifests(ctx context.Context) error {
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

// WriteAPIServerFiles runs Binary's "apiserver-config", and returns the flags that it prints.
func (s *Stack) WriteAPIServerFiles(ctx context.Context) ([]string, error) {
	flags, err := s.Tenantgate(ctx, "apiserver-config", "--url="+s.Gate.URL, "--exempt-namespace="+ExemptNamespace)
	return strings.Split(strings.TrimSpace(flags), "\n"), err
}

// ApplyManifests applies the output of Binary's "manifests".
func (s *Stack) ApplyManifests(ctx context.Context) (err error) {
	if s.Manifests, err = s.Tenantgate(ctx, "manifests", "--url="+s.Gate.URL); err != nil {
		return err
	}
	_, err = s.Admin.Apply(ctx, s.Manifests)
	return err
}
