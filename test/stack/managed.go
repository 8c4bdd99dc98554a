//go:build e2e

package stack

import (
	"context"
	"crypto/rand"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

const (
	// ProviderAdmins is the group of a managed cluster's administrators. It is not system:masters.
	ProviderAdmins = "platform-admins"
	// AuditLog is the file in which the API server of a managed cluster logs writes of ConfigMaps.
	AuditLog = "audit.log"
)

const (
	egressConfig = `apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections: [{name: cluster, connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %q}}}}]
`
	auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules: [{level: Metadata, verbs: [create], resources: [{resources: [configmaps]}]}]
`
	// The gateway takes only tokens, so those who have a certificate exchange it for one.
	certificateProvider = `apiVersion: tenantgate.io/v1alpha1
kind: IdentityProvider
metadata: {name: cluster-certificates}
spec: {certificate: {ca: {secret: {name: cluster-ca, key: ca.crt}}}}
`
)

// installManaged follows docs/how-to/install-on-a-managed-cluster.md. The API server has only Node and RBAC.
func (s *Stack) installManaged(ctx context.Context) error {
	socket := filepath.Join(s.Dir, "egress.socket")
	s.GatewayURL = s.services.forward(func(g *Gate) string { return g.gatewayURL })
	s.loginURL = s.services.forward(func(g *Gate) string { return g.LoginURL })
	var gateErr error
	s.Gate, gateErr = s.NewGate("tenantgate", "--kubeconfig=account.kubeconfig")
	s.services.replicas.Store(&[]*Gate{s.Gate})
	if err := errors.Join(gateErr, s.services.serveEgress(ctx, socket),
		s.writeFile("egress.yaml", fmt.Sprintf(egressConfig, socket)), s.writeFile("audit.yaml", auditPolicy),
	); err != nil {
		return err
	}
	if err := s.startControlPlane(ctx, "--authorization-mode=Node,RBAC", "--egress-selector-config-file=egress.yaml",
		"--audit-policy-file=audit.yaml", "--audit-log-path="+AuditLog); err != nil {
		return err
	}
	if err := s.installChart(ctx, "--set=managed=true,gateway.console=true,gateway.url="+s.GatewayURL,
		"--set=administrators.groups={"+ProviderAdmins+"},exemptNamespaces={"+ExemptNamespace+"}"); err != nil {
		return err
	}
	ip, ipErr := s.ownField(ctx, "service/tenantgate", ".spec.clusterIP")
	s.services.clusterIP.Store(&ip)
	config, configErr := s.ownField(ctx, "configmap/tenantgate-config", `.data.tenantgate\.yaml`)
	if err := errors.Join(ipErr, configErr, s.writeFile("tenantgate.yaml", config)); err != nil {
		return err
	}
	if err := s.Gate.Up(ctx); err != nil {
		return err
	}
	if err := Eventually(ctx, time.Minute, func() error { return s.fetchGatewayCA(ctx) }); err != nil {
		return err
	}
	return s.acceptCertificates(ctx)
}

// ownField reads from an object in tenantgate's namespace.
func (s *Stack) ownField(ctx context.Context, object, path string) (string, error) {
	return s.Admin.Kubectl(ctx, "-n", v1alpha1.SystemHome, "get", object, "-o=jsonpath={"+path+"}")
}

func (s *Stack) writeFile(name, content string) error {
	path := filepath.Join(s.Dir, name)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
}

func (s *Stack) fetchGatewayCA(ctx context.Context) error {
	ca, err := s.ownField(ctx, "configmap/tenantgate-policy", ".data.gatewayCA")
	if ca == "" {
		return errors.Join(errors.New("the leader has published no CA"), err)
	}
	s.gatewayCA = []byte(ca)
	return s.writeFile("pki/ca.crt", ca)
}

func (s *Stack) acceptCertificates(ctx context.Context) error {
	_, caErr := s.Admin.Kubectl(ctx, "-n", v1alpha1.SystemHome, "create", "secret", "generic", "cluster-ca",
		"--from-file=ca.crt=cluster-ca.crt")
	keysErr := s.createLoginKeys(ctx)
	_, err := s.Admin.Apply(ctx, certificateProvider)
	return errors.Join(caErr, keysErr, err)
}

func (s *Stack) createLoginKeys(ctx context.Context) error {
	_, err := s.Admin.Kubectl(ctx, "-n", v1alpha1.SystemHome, "create", "secret", "generic", v1alpha1.LoginSecret,
		"--from-literal=keys="+rand.Text()+rand.Text())
	return err
}

func isTenantGroup(group string) bool { return strings.HasPrefix(group, v1alpha1.TenantGroupPrefix) }

// certificateLogin returns a user of the gateway who runs "tenantgate login certificate".
func (s *Stack) certificateLogin(name, commonName string, groups []string) (User, error) {
	pair, err := s.Certificate(pkix.Name{
		CommonName:         commonName,
		Organization:       slices.DeleteFunc(slices.Clone(groups), func(g string) bool { return !isTenantGroup(g) }),
		OrganizationalUnit: slices.DeleteFunc(slices.Clone(groups), isTenantGroup),
	})
	if err = errors.Join(err, pair.Write(s.Dir, name)); err != nil {
		return User{}, err
	}
	file := filepath.Join(s.Dir, name)
	return s.gatewayUser(name, &clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		Command: s.Binary, Args: []string{
			"login", "certificate", "--url=" + s.loginURL, "--ca-file=" + filepath.Join(s.Dir, "pki", "ca.crt"),
			"--cert-file=" + file + ".crt", "--key-file=" + file + ".key", "--cache-dir=" + file + ".tokens",
		},
	}})
}

func (s *Stack) gatewayUser(name string, credential *clientcmdapi.AuthInfo) (User, error) {
	cluster := &clientcmdapi.Cluster{Server: s.GatewayURL, CertificateAuthorityData: s.gatewayCA}
	return s.writeUser(name, "demo-gateway", cluster, credential)
}
