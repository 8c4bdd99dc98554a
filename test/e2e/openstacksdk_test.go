//go:build e2e

package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
	clientauthenticationv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"

	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/test/stack"
)

// sdkSignIn prints a token or an empty line for each setting. It forks for each, since openstacksdk keeps state in its
// modules.
const sdkSignIn = `import importlib, json, os, sys, openstack.config.loader as loader
for setting in json.load(sys.stdin):
    if os.fork() == 0:
        os.chdir(setting["Dir"])
        os.environ.update(variable.split("=", 1) for variable in setting["Env"])
        try:
            token = importlib.reload(loader).OpenStackConfig().get_one().get_session().get_token()
        except Exception:
            token = ""
        print(token, flush=True)
        os._exit(0)
    os.wait()`

// openStackSetting is the files and variables of one user. With refused set, ours must not sign in although
// openstacksdk may.
type openStackSetting struct {
	cloud, secure, vendor, variables, refused string

	Dir string
	Env []string
}

var openStackSettings = []openStackSetting{
	{cloud: "auth: {$CAROL}"},
	{cloud: "auth: {$CAROL, project_name: web, project_domain_name: acme}"},
	{cloud: "auth: {$CAROL}, project_id: $WEB"},
	{cloud: "auth: {$CAROL, project_name: data}, project-domain-name: globex"},
	{cloud: "auth: {$URL, username: carol, password: globex-carol-pw, project_name: web}, user_domain_name: globex, " +
		"project_domain_name: acme"},
	{cloud: "auth: {$URL, username: alice, password: acme-alice-pw, tenant_name: web, domain_name: acme}"},
	{cloud: "auth: {$URL, username: alice, password: acme-alice-pw, project_name: web}, default_domain_name: acme"},
	{cloud: "auth: {$CAROL, project_name: web, project_domain_id: $ACME, project_domain_name: globex}"},
	{cloud: "auth: {$CAROL, project_id: $WEB, project_name: data, project_domain_name: globex}"},
	{cloud: "auth: {$ALICE, domain_name: acme}, auth_type: v3password"},
	{cloud: "auth: {$ALICE}, domain_id: $ACME"},
	{
		cloud: "auth: {$URL, username: operator, user_domain_id: default, password: default-operator-pw}, " +
			"system_scope: all",
	},
	{cloud: "auth: {$ALICE, project_id: $WEB, system_scope: all}"},
	{cloud: `auth: {$ALICE}, verify: "false", username: bob`},
	{cloud: "auth: {$ALICE}", variables: "OS_PROJECT_ID=$WEB OS_USERNAME=bob"},
	{cloud: "auth: {$URL, token: $TOKEN, project_id: $WEB}, auth_type: v3token"},
	{cloud: "auth: {$URL, application_credential_id: $ID, application_credential_secret: $SECRET}, " +
		"auth_type: v3applicationcredential"},
	{
		cloud:  "auth: {$URL, username: alice, user_domain_name: acme, project_id: other}",
		secure: "auth: {password: acme-alice-pw, project_id: $WEB}",
	},
	{cloud: "profile: vendor, auth: {project_id: $WEB}", vendor: "auth: {$ALICE}"},
	{cloud: "profile: ovh, auth: {$ALICE}"},
	{variables: "OS_AUTH_URL=$KEYSTONE OS_USERNAME=carol OS_PASSWORD=globex-carol-pw OS_USER_DOMAIN_NAME=globex " +
		"OS_TENANT_ID=$WEB"},
	{variables: "OS_AUTH_URL=$KEYSTONE OS_USERNAME=alice OS_PASSWORD=acme-alice-pw OS_USER_DOMAIN_ID=$ACME " +
		"OS_USER_DOMAIN_NAME=globex"},
	{variables: "OS_AUTH_URL=$KEYSTONE OS_AUTH_TYPE=token OS_TOKEN=$TOKEN OS_DOMAIN_NAME=acme"},
	{cloud: "auth: {$ALICE, project_nick: web}", refused: "clouds.yaml:3: project_nick"},
	{cloud: "auth: {$CAROL, project_id: $WEB}, project_id: other", refused: "clouds.yaml:3: project_id"},
	{cloud: "auth: {$ALICE}, auth_type: v3oidcpassword", refused: "clouds.yaml:3: auth_type"},
	{
		variables: "OS_AUTH_URL=$KEYSTONE OS_USERNAME=alice OS_PASSWORD=acme-alice-pw OS_USER_DOMAIN_NAME=acme " +
			"OS_APPLICATION_CREDENTIAL_ID=$ID",
		refused: "OS_AUTH_TYPE",
	},
}

// standsFor describes all of a token that decides what it can do.
func standsFor(t *testing.T, token string) string {
	t.Helper()
	type id struct{ ID string }
	var body struct {
		User, Project, Domain id
		System                struct{ All bool }
		Credential            id `json:"application_credential"`
	}
	ok(t, tokens.Get(t.Context(), lab.Keystone.Client(token), token).ExtractInto(&body))
	return fmt.Sprintf("%+v", body)
}

func TestLoginKeystoneAgreesWithOpenStackSDK(t *testing.T) {
	k, credential := lab.Keystone, readerCredential(t, "acme/alice", "project:acme/web")
	url := fmt.Sprintf("auth_url: %q", k.URL)
	fill := strings.NewReplacer(
		"$CAROL", url+", username: carol, user_domain_name: globex, password: globex-carol-pw",
		"$ALICE", url+", username: alice, user_domain_name: acme, password: acme-alice-pw",
		"$URL", url, "$KEYSTONE", k.URL, "$WEB", k.ID("project:acme/web"), "$ACME", k.ID("domain:acme"),
		"$TOKEN", keystoneToken(t, "acme/alice", ""), "$ID", credential.ID, "$SECRET", credential.Secret,
	).Replace
	for i := range openStackSettings {
		s := &openStackSettings[i]
		s.Dir = testworld.Dir(t, "clouds.yaml", fill("clouds:\n  other: {verify: /etc/ca.pem}\n  c: {"+s.cloud+"}"),
			"secure.yaml", fill("clouds: {c: {"+s.secure+"}}"), "clouds-public.yaml",
			fill("public-clouds: {vendor: {"+s.vendor+"}}"))
		if s.Env = append(strings.Fields(fill(s.variables)), "HOME="+s.Dir); s.cloud != "" {
			s.Env = append(s.Env, "OS_CLOUD=c")
		}
	}
	sdk := exec.CommandContext(t.Context(), stack.KeystonePython(), "-c", sdkSignIn)
	sdk.Env, sdk.Stdin = []string{}, bytes.NewReader(must(json.Marshal(openStackSettings))(t))
	theirs := strings.Split(string(must(sdk.Output())(t)), "\n")

	for i, s := range openStackSettings {
		login := exec.CommandContext(t.Context(), lab.Binary, "login", "keystone")
		login.Dir, login.Env = s.Dir, s.Env
		out, err := login.CombinedOutput()
		var ours clientauthenticationv1.ExecCredential
		switch name := cmp.Or(s.cloud, s.variables); {
		case s.refused != "":
			if err == nil || !strings.Contains(string(out), s.refused) {
				t.Errorf("%s: want a refusal with %q, got %v", name, s.refused, err)
			}
		case theirs[i] == "":
			t.Errorf("%s: openstacksdk does not sign in", name)
		case err != nil || json.Unmarshal(out, &ours) != nil:
			t.Errorf("%s: %v: %s", name, err, out)
		default:
			if got, want := standsFor(t, ours.Status.Token), standsFor(t, theirs[i]); got != want {
				t.Errorf("%s:\n got %s\nwant %s", name, got, want)
			}
		}
	}
}
