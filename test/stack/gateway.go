//go:build e2e

package stack

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenantgate/tenantgate/internal/install"
)

// NewGateway defines a replica that serves only the gateway, under the service account that the chart gives it. Its URL
// is the gateway's. The caller starts and stops it.
func (s *Stack) NewGateway(ctx context.Context, name string, flags ...string) (*Gate, error) {
	if s.Managed { // where a gateway cannot run alone
		g, err := s.NewGate(name, append(flags, "--kubeconfig=account.kubeconfig")...)
		g.URL = g.gatewayURL
		return g, err
	}
	token, err := s.Admin.Kubectl(ctx, "-n", "tenantgate-system", "create", "token", install.Gateway, "--duration=24h")
	if err != nil {
		return nil, err
	}
	account, err := s.TokenUser(name+"-account", strings.TrimSpace(token))
	listen, ops := FreeAddress(), FreeAddress()
	return &Gate{URL: "https://" + listen, ops: "http://" + ops, Process: &Process{
		Name: name, dir: s.Dir, ready: answers(http.DefaultClient, "http://"+ops+"/readyz"),
		Args: append([]string{
			s.Binary, "serve", "--listen=", "--gateway-listen=" + listen, "--ops-listen=" + ops,
			"--kubeconfig=" + account.Kubeconfig, "--exempt-namespace=" + ExemptNamespace,
			"--gateway-tls-cert-file=pki/server.crt", "--gateway-tls-private-key-file=pki/server.key",
		}, flags...),
	}}, err
}

// Through returns the user with the kubeconfig that "tenantgate kubeconfig" prints for a gateway.
func (s *Stack) Through(ctx context.Context, gatewayURL string, user User, args ...string) (User, error) {
	printed, err := user.Run(ctx, "", append([]string{
		s.Binary, "kubeconfig", "--server=" + gatewayURL, "--certificate-authority=pki/ca.crt",
	}, args...)...)
	if err != nil {
		return User{}, err
	}
	file, err := os.CreateTemp(s.Dir, strings.TrimSuffix(filepath.Base(user.Kubeconfig), ".kubeconfig")+"-gateway-*")
	if err != nil {
		return User{}, err
	}
	_, err = file.WriteString(printed)
	user.Kubeconfig = file.Name()
	if slices.Contains(args, "--space") { // kubectl takes one address for one cluster
		user.cache = file.Name() + ".cache"
	}
	return user, errors.Join(err, file.Close())
}
