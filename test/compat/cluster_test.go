//go:build e2e

package compat

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	clientauthenticationv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/tenantgate/tenantgate/test/stack"
)

// The quotas of pods in testdata/tenants.yaml.
const acmePods, globexPods = 3, 20

// cluster is a control plane, and what the baseline has stored in it.
type cluster struct {
	*stack.Stack
	admin *kubernetes.Clientset
	// loginToken is from the baseline's /login, and oidcToken from the issuer.
	loginToken, oidcToken string
	// identities has the user that the baseline made of each token.
	identities map[string]authenticationv1.UserInfo
	// written is the metadata that the baseline gave to the objects that it wrote.
	written surface
	// serial makes names and values unique.
	serial int
}

// installBaseline starts a control plane, and has the baseline store one of everything.
func installBaseline(t *testing.T) *cluster {
	dir := must(os.MkdirTemp("", "tenantgate-compat-"))(t)
	c := &cluster{Stack: &stack.Stack{Dir: dir, Binary: baseline.binary}}
	t.Cleanup(func() {
		c.Down()
		if t.Failed() {
			t.Log("the logs are in", dir)
			return
		}
		ok(t, os.RemoveAll(dir))
	})
	ok(t, c.UpFromManifests(t.Context()))
	c.admin = clientOf(t, c.Admin)
	c.storeObjects(t)
	c.signIn(t)
	soon(t, func() (err error) {
		c.written, err = c.writtenObjects(t.Context())
		return err
	})
	return c
}

func (c *cluster) storeObjects(t *testing.T) {
	c.kubectl(t, "-n tenantgate-system create secret generic providers --from-file=issuer-ca.crt=cluster-ca.crt "+
		"--from-literal=passwords.csv=pia-password,pia,1,app1,,acme")
	c.applyFile(t, "testdata/tenants.yaml")
	c.kubectl(t, "wait --for=condition=Ready --timeout=90s tenants,identityproviders --all")
	for _, tenant := range []string{"acme", "globex"} {
		owner, namespace := c.newUser(t, tenant, "owners"), tenant+"-web"
		soon(t, func() error {
			_, err := owner.CoreV1().Namespaces().Create(t.Context(),
				&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, metav1.CreateOptions{})
			return err
		})
		// Kubernetes refuses pods until this service account exists.
		soon(t, func() error {
			_, err := owner.CoreV1().ServiceAccounts(namespace).Get(t.Context(), "default", metav1.GetOptions{})
			return err
		})
	}
	c.applyFile(t, "testdata/policies.yaml")
	owner := c.newUser(t, "acme", "owners")
	for range acmePods {
		soon(t, func() error { return createPod(t.Context(), owner, "acme-web") })
	}
}

func (c *cluster) signIn(t *testing.T) {
	c.loginToken = c.logIn(t, baseline, c.Gate)
	c.oidcToken = must(c.Issuer.Token(t.Context(), "dana", "acme-inc", "devs"))(t)
	c.identities = map[string]authenticationv1.UserInfo{}
	for _, token := range []string{c.loginToken, c.oidcToken} {
		status := must(c.Gate.Authenticate(t.Context(), token))(t)
		if !status.Authenticated {
			t.Fatalf("the baseline refused a token: %s", status.Error)
		}
		c.identities[token] = status.User
	}
}

// logIn runs one version's kubectl plugin against a replica, and returns the new token.
func (c *cluster) logIn(t *testing.T, client version, replica *stack.Gate) string {
	t.Helper()
	out := must(c.Admin.Run(t.Context(), "", "env", "TENANTGATE_PASSWORD=pia-password", client.binary,
		"login", "password", "--username=pia", "--url="+replica.LoginURL, "--ca-file=pki/ca.crt",
		"--cache-dir="+t.TempDir()))(t)
	var credential clientauthenticationv1.ExecCredential
	ok(t, json.Unmarshal([]byte(out), &credential))
	return credential.Status.Token
}

func (c *cluster) applyFile(t *testing.T, path string) {
	t.Helper()
	manifest := strings.ReplaceAll(string(must(os.ReadFile(path))(t)), "${ISSUER_URL}", c.Issuer.URL)
	soon(t, func() error {
		_, err := c.Admin.Apply(t.Context(), manifest)
		return err
	})
}

// kubectl runs as the administrator. The line is split at spaces.
func (c *cluster) kubectl(t *testing.T, line string) {
	t.Helper()
	must(c.Admin.Kubectl(t.Context(), strings.Fields(line)...))(t)
}

func (c *cluster) unique(prefix string) string {
	c.serial++
	return fmt.Sprint(prefix, "-", c.serial)
}

// newUser has a name that the API server has not seen, so no answer for it comes from the API server's cache.
func (c *cluster) newUser(t *testing.T, tenant string, groups ...string) *kubernetes.Clientset {
	t.Helper()
	name := c.unique("user")
	return clientOf(t, must(c.CertificateUser(name, name, append(groups, "tenant:"+tenant)...))(t))
}

func clientOf(t *testing.T, user stack.User) *kubernetes.Clientset {
	t.Helper()
	config := must(clientcmd.BuildConfigFromFlags("", user.Kubeconfig))(t)
	config.QPS = -1
	return must(kubernetes.NewForConfig(config))(t)
}

// waitUntilLeading relies on the quota metrics, which only the leader exports.
func waitUntilLeading(t *testing.T, replica *stack.Gate) {
	t.Helper()
	soon(t, func() error { return replica.HasMetric(t.Context(), "tenantgate_quota_limit{") })
}
