//go:build e2e

package e2e

import (
	"crypto/rand"
	"crypto/x509/pkix"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/tenantgate/tenantgate/test/stack"
)

// withPlugin has "tenantgate login" as its exec plugin. Variables are "NAME=value".
func withPlugin(t *testing.T, line string, variables ...string) actor {
	t.Helper()
	exec := &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: clientcmdapi.IfAvailableExecInteractiveMode,
		Command: lab.Binary, Args: append(strings.Fields("login "+line), "--cache-dir="+t.TempDir()),
	}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		exec.Env = append(exec.Env, clientcmdapi.ExecEnvVar{Name: name, Value: value})
	}
	return actor{t: t, User: must(lab.NewUser(uniqueName(), &clientcmdapi.AuthInfo{Exec: exec}))(t)}
}

func putSecret(t *testing.T, name string, sources ...string) {
	t.Helper()
	admin := as(t, "admin")
	admin.apply(admin.can("-n tenantgate-system create secret generic -o yaml --dry-run=client "+name, sources...))
}

// The API server calls one replica, and users sign in at another.
func TestLoginByPasswordAndCertificate(t *testing.T) {
	admin, oldKey, newKey := as(t, "admin"), rand.Text()+rand.Text(), rand.Text()+rand.Text()
	hash := must(bcrypt.GenerateFromPassword([]byte("acme-pw"), bcrypt.MinCost))(t)
	putSecret(t, "tenantgate-login", "--from-literal=keys="+oldKey)
	putSecret(t, "logins", "--from-file=ca.crt=cluster-ca.crt",
		fmt.Sprintf("--from-literal=passwords.csv=%s,pia,1,app1,,acme\nglobex-pw,pia,2,,globex", hash))
	admin.apply(string(must(os.ReadFile("../../examples/login/providers.yaml"))(t)))
	admin.can("-n acme-data create rolebinding app1 --clusterrole=view --group=app1")
	admin.can("wait --for=condition=Ready identityprovider/passwords identityprovider/certificates")
	t.Cleanup(func() { admin.can("delete identityprovider passwords certificates") })
	other := startReplica(t, "--kubeconfig=tenantgate.kubeconfig")
	at := " --url=" + other.LoginURL + " --ca-file=pki/ca.crt"

	pia := withPlugin(t, "password --username=pia"+at, "TENANTGATE_PASSWORD=acme-pw")
	pia.can("-n acme-data get pods")
	withPlugin(t, "password --username=pia"+at, "TENANTGATE_PASSWORD=globex-pw").cannot(`is not in tenant "globex"`,
		"-n acme-data get pods")
	withPlugin(t, "password --username=pia"+at, "TENANTGATE_PASSWORD=wrong").cannot("failed with exit code 1",
		"get --raw /version")

	holder := func(subject pkix.Name) actor {
		name := uniqueName()
		ok(t, must(lab.Certificate(subject))(t).Write(lab.Dir, name))
		return withPlugin(t, "certificate --cert-file="+name+".crt --key-file="+name+".key"+at)
	}
	userA := holder(pkix.Name{
		CommonName: "userA", Organization: []string{"tenant:acme"}, OrganizationalUnit: []string{"app1", "app2"},
	})
	userA.sees("[app1 app2 tenant:acme system:authenticated]", "auth whoami")
	userA.can("-n acme-data get pods")
	holder(pkix.Name{CommonName: "Acme:demo", Organization: []string{"app1", "app2"}}).can("-n acme-data get pods")
	holder(pkix.Name{CommonName: "admin", Organization: []string{"system:masters"}}).cannot("names no tenant",
		"get --raw /version")
	holder(pkix.Name{CommonName: "acme:admin", Organization: []string{"system:masters"}}).cannot("is reserved",
		"get --raw /version")

	putSecret(t, "tenantgate-login", "--from-literal=keys="+newKey+"\n"+oldKey)
	pia.can("-n acme-data get pods")
	putSecret(t, "tenantgate-login", "--from-literal=keys="+newKey)
	pia.soonCannot("Unauthorized", "get --raw /version")
	withPlugin(t, "password --username=pia --tenant=acme"+at, "TENANTGATE_PASSWORD=acme-pw").
		can("-n acme-data get pods")
	if log := other.Log() + lab.Gate.Log(); strings.Contains(log, "acme-pw") || strings.Contains(log, oldKey) {
		t.Error("a secret is in the log")
	}
}

func TestLoginByKeystone(t *testing.T) {
	url := "OS_AUTH_URL=" + lab.Keystone.URL
	withPlugin(t, "keystone", url, "OS_USERNAME=carol", "OS_USER_DOMAIN_NAME=globex",
		"OS_PASSWORD="+stack.Password("globex/carol"),
		"OS_PROJECT_NAME=web", "OS_PROJECT_DOMAIN_NAME=acme").can("-n acme-web get secrets")

	clouds := filepath.Join(t.TempDir(), "clouds.yaml")
	ok(t, os.WriteFile(clouds, []byte(lab.Keystone.CloudsYAML("alice", "acme", "domain_name: acme")), 0o600))
	withPlugin(t, "keystone --os-cloud=demo", "OS_CLIENT_CONFIG_FILE="+clouds).can("-n tenant-acme get secrets")

	credential := readerCredential(t, "acme/alice", "project:acme/web")
	withPlugin(t, "keystone", url, "OS_APPLICATION_CREDENTIAL_ID="+credential.ID,
		"OS_APPLICATION_CREDENTIAL_SECRET="+credential.Secret,
		"OS_PROJECT_NAME=web").can("-n acme-web get pods")
	withPlugin(t, "keystone", url, "OS_USERNAME=bob", "OS_USER_DOMAIN_NAME=acme", "OS_PASSWORD=wrong").
		cannot("failed with exit code 1", "get --raw /version")
}

// The other service is a second tenantgate.
func TestWebhookProviderBesideKeystone(t *testing.T) {
	admin := as(t, "admin")
	other := startReplica(t, policyDir(t, "tokens.csv", "wendy-token,wendy,1,,partner",
		"policy.yaml", ours("Tenant", "partner", "{}")+
			ours("IdentityProvider", "local", "{tokenFile: {file: tokens.csv}}")))
	putSecret(t, "partner", "--from-file=pki/ca.crt", "--from-file=pki/client.crt", "--from-file=pki/client.key")
	admin.apply(
		ours("IdentityProvider", "partner",
			`{tokenPrefix: "partner:", tenant: acme, webhook: {url: "`+other.URL+`/authenticate",
  ca: {secret: {name: partner, key: ca.crt}}, clientCertificate: {secret: {name: partner, key: client.crt}},
    clientKey: {secret: {name: partner, key: client.key}}}}`))
	t.Cleanup(func() { admin.can("delete identityprovider partner") })
	admin.soonSees("InEffect", "get identityprovider partner", readyReason)

	before := validations(t)
	withToken(t, "partner:wendy-token").sees("partner:acme:wendy", "auth whoami")
	withToken(t, "partner:junk").cannot("Unauthorized", "get --raw /version")
	if got := validations(t) - before; got != 0 {
		t.Errorf("Keystone was shown %d of the partner's tokens", got)
	}

	other.Kill()
	admin.can("patch identityprovider partner --type=merge -p", `{"spec":{"webhook":{"version":"v1beta1"}}}`)
	admin.soonSees("connection refused", "get identityprovider partner -o json")
	admin.sees("InEffect", "get identityprovider keystone", readyReason)
}

func TestReadySaysWhatIsWrongWithTheCredential(t *testing.T) {
	admin := as(t, "admin")
	use := func(clouds string) {
		putSecret(t, "providers", "--from-file=issuer-ca.crt=cluster-ca.crt", "--from-literal=clouds.yaml="+clouds)
	}
	good := lab.Keystone.CloudsYAML("webhook", "Default", "system_scope: all")
	use(strings.Replace(good, "-pw", "-wrong", 1))
	admin.soonSees("with the service credential: answered HTTP 401", "get identityprovider keystone -o json")
	as(t, "acme-dana").can("-n acme-web get pods")
	use(lab.Keystone.CloudsYAML("alice", "globex", "domain_name: globex"))
	admin.soonSees("system reader's: answered HTTP 403", "get identityprovider keystone -o json")
	use(good)
	admin.soonSees("InEffect", "get identityprovider keystone", readyReason)
}
