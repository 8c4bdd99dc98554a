//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tenantgate/tenantgate/internal/testworld"
)

func TestKeystoneAuthAndMigration(t *testing.T) {
	admin := as(t, "admin")
	ok(
		t, lab.Keystone.Create(t.Context(), "domain:east", "domain:west", "project:east/shop", "project:west/shop",
			"group:east/system:masters"))
	keystoneUser(t, "east/sam", "project:east/shop role:member")
	keystoneUser(t, "east/ada", "project:east/shop role:admin")
	keystoneUser(t, "west/sam", "project:west/shop role:reader")
	keystoneCall(t, http.MethodPut, "group:east/system:masters user:east/sam")
	east, west := "shop-"+lab.Keystone.ID("project:east/shop"), "shop-"+lab.Keystone.ID("project:west/shop")
	const policy = `[{"users": {"projects": ["shop"], "roles": ["reader"]}, ` +
		`"resource_permissions": {"catalog/!secrets": ["list"]}}]`
	setPolicy := func(policy string) {
		admin.apply(
			admin.can("-n kube-system create configmap k8s-auth-policy --dry-run=client -o yaml",
				"--from-literal=policies="+policy))
	}
	setPolicy(policy)
	admin.can("create ns catalog")
	admin.can("create clusterrole member --verb=list --resource=pods")
	admin.can("-n catalog create rolebinding leads --clusterrole=edit --group=leads")
	settings := []string{
		"--kubeconfig=admin.kubeconfig", "--policy-configmap-name=k8s-auth-policy",
		"--sync-config-file=" + filepath.Join(testworld.Dir(t, "sync.yaml",
			"data-types-to-sync: [projects, role_assignments]\nnamespace-format: '%n-%i'\n"+
				"role-mappings: [{keystone-role: admin, groups: [leads]}]"), "sync.yaml"),
	}
	dropIn := must(lab.NewDropIn("keystone-auth", lab.Binary, settings...))(t)
	t.Cleanup(dropIn.Kill)
	ok(t, dropIn.Up(t.Context()))

	webhook := filepath.Join(
		testworld.Dir(t, "webhook.yaml",
			`{apiVersion: v1, kind: Config, current-context: w, contexts: [{name: w, context: {cluster: w, user: w}}],
 users: [{name: w}], clusters: [{name: w, cluster: {insecure-skip-tls-verify: true, server: "`+dropIn.URL+`"}}]}`),
		"webhook.yaml")
	legacy, config, err := lab.NewAPIServer("--authorization-mode=Node,Webhook,RBAC",
		"--authorization-webhook-config-file="+webhook,
		"--authentication-token-webhook-config-file="+webhook, "--authentication-token-webhook-version=v1beta1")
	ok(t, err)
	t.Cleanup(legacy.Kill)
	ok(t, legacy.Up(t.Context()))
	before := "--server=" + config.Host

	users := map[string]actor{}
	for _, name := range []string{"east/sam", "east/ada", "west/sam"} {
		users[name] = withToken(t, keystoneToken(t, name, "project:"+name[:4]+"/shop"))
		users[name].can("auth whoami " + before)
	}
	admin.sees(lab.Keystone.ID("user:east/sam")+"_member", "-n "+east+" get rolebindings")
	if self := users["east/sam"].can("auth whoami " + before); strings.Contains(self, "system:masters") ||
		!strings.Contains(self, "alpha.kubernetes.io/identity/project/name") {
		t.Errorf("got %s", self)
	}
	withToken(t, readOnlyToken(t, "east/sam", "project:east/shop")).can("auth whoami " + before)
	admin.sees(lab.Keystone.ID("user:east/sam")+"_member", "-n "+east+" get rolebindings")

	setPolicy(strings.Replace(policy, "users", "user", 1))
	soon(t, func() error {
		if !strings.Contains(dropIn.Log(), "entry 1: user: unknown field") {
			return errors.New("the broken policy is not logged")
		}
		return nil
	})
	access := func(flags string) (allowed []string) {
		for name, who := range users {
			for _, namespace := range []string{east, west, "catalog"} {
				for _, request := range []string{"list pods", "list secrets", "create deployments.apps"} {
					if _, err := who.try("auth can-i " + request + " -n " + namespace + " " + flags); err == nil {
						allowed = append(allowed,
							name+" "+request+" "+strings.NewReplacer(east, "east", west, "west").Replace(namespace))
					}
				}
			}
		}
		slices.Sort(allowed)
		return allowed
	}
	old := access(before)
	want := slices.DeleteFunc(slices.Clone(old), func(line string) bool {
		return strings.HasPrefix(line, "west/") && !strings.HasSuffix(line, " west")
	})
	if t.Logf("before: %q", old); len(want) != 8 || len(old) != 10 {
		t.Error("the two leaks, through the project's name and the user's, are not as expected")
	}

	setPolicy(policy)
	migrate := append([]string{
		lab.Binary, "migrate", "keystone-auth", "--keystone-url=" + lab.Keystone.URL, "--credential=clouds.yaml",
		"--assign=catalog=east",
	}, settings...)
	plan := must(admin.Run(t.Context(), "", append([]string{"sh", "-c", `"$0" "$@" 2>notes`}, migrate...)...))(t)
	for _, note := range []string{
		`project name "shop" is in the domains`, `user name "sam"`,
		`domain "west" lose their access to namespace "catalog"`, "excludes resources",
	} {
		if notes := string(must(os.ReadFile(filepath.Join(lab.Dir, "notes")))(t)); !strings.Contains(notes, note) {
			t.Errorf("want %q in:\n%s", note, notes)
		}
	}
	provider := admin.can("get identityprovider keystone -o=jsonpath={.spec}")
	t.Cleanup(func() {
		admin.can("patch identityprovider keystone --type=json -p",
			`[{"op":"replace","path":"/spec","value":`+provider+`}]`)
		as(t, "acme-bob").soonCan("-n acme-data get secrets")
	})
	admin.can("-n tenantgate-system create secret generic keystone --from-file=clouds.yaml")
	admin.apply(plan)
	soon(t, func() error {
		if now := access(""); !slices.Equal(now, want) {
			return fmt.Errorf("got %q, want %q, from:\n%s", now, want, plan)
		}
		return nil
	})
}
