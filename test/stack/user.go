//go:build e2e

package stack

import (
	"context"
	"crypto/x509/pkix"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/tenantgate/tenantgate/internal/pki"
)

// User runs kubectl and helm with one kubeconfig.
type User struct {
	Kubeconfig string
	// plugins is the directory that has kubectl-tenantgate.
	plugins string
	// cache, if set, is kubectl's directory for discovery.
	cache string
}

// NewUser writes NAME.kubeconfig, for the API server.
func (s *Stack) NewUser(name string, credential *clientcmdapi.AuthInfo) (User, error) {
	cluster := &clientcmdapi.Cluster{Server: s.apiURL, CertificateAuthorityData: s.authority.Cert}
	return s.writeUser(name, "demo", cluster, credential)
}

func (s *Stack) writeUser(
	name, clusterName string, cluster *clientcmdapi.Cluster, credential *clientcmdapi.AuthInfo,
) (User, error) {
	user := User{Kubeconfig: filepath.Join(s.Dir, name+".kubeconfig"), plugins: filepath.Dir(s.Binary)}
	return user, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{clusterName: cluster},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: credential},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: clusterName, AuthInfo: name}},
		CurrentContext: name,
	}, user.Kubeconfig)
}

// TokenUser returns a user that has a bearer token. On a managed cluster, it talks to the gateway.
func (s *Stack) TokenUser(name, token string) (User, error) {
	if s.Managed {
		return s.gatewayUser(name, &clientcmdapi.AuthInfo{Token: token})
	}
	return s.DirectUser(name, token)
}

// DirectUser is like TokenUser, and always talks to the API server.
func (s *Stack) DirectUser(name, token string) (User, error) {
	return s.NewUser(name, &clientcmdapi.AuthInfo{Token: token})
}

// Certificate returns a client certificate from the cluster's CA.
func (s *Stack) Certificate(subject pkix.Name) (pki.Pair, error) { return s.authority.Client(subject) }

// CertificateUser returns a user that has a client certificate from the cluster's CA. On a managed cluster, a
// tenant's user talks to the gateway.
func (s *Stack) CertificateUser(name, commonName string, organizations ...string) (User, error) {
	if s.Managed && slices.ContainsFunc(organizations, isTenantGroup) {
		return s.certificateLogin(name, commonName, organizations)
	}
	pair, err := s.Certificate(pkix.Name{CommonName: commonName, Organization: organizations})
	if err != nil {
		return User{}, err
	}
	return s.NewUser(name, &clientcmdapi.AuthInfo{ClientCertificateData: pair.Cert, ClientKeyData: pair.Key})
}

// Command prepares a program that runs in the stack's directory.
func (u User) Command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Dir = filepath.Dir(u.Kubeconfig)
	// Caches go to the stack's directory, not to the home of whoever runs the tests.
	command.Env = append(os.Environ(),
		"KUBECONFIG="+u.Kubeconfig, "HOME="+command.Dir, "XDG_CACHE_HOME="+filepath.Join(command.Dir, "cache"),
		"KUBECACHEDIR="+u.cache, "XDG_CONFIG_HOME="+filepath.Join(command.Dir, "config"),
		"PATH="+u.plugins+string(os.PathListSeparator)+os.Getenv("PATH"))
	return command
}

// Run runs a program, and returns its standard output.
func (u User) Run(ctx context.Context, stdin string, args ...string) (string, error) {
	return output(u.Command(ctx, args...), stdin)
}

// Kubectl runs kubectl.
func (u User) Kubectl(ctx context.Context, args ...string) (string, error) {
	return u.Run(ctx, "", append([]string{"kubectl"}, args...)...)
}

// Apply runs kubectl apply on a manifest.
func (u User) Apply(ctx context.Context, manifest string, flags ...string) (string, error) {
	return u.Run(ctx, manifest, append([]string{"kubectl", "apply", "-f", "-"}, flags...)...)
}
