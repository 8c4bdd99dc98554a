package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tenantgate/tenantgate/internal/testworld"
)

func output(t *testing.T, line string) string {
	t.Helper()
	var out strings.Builder
	if err := execute(t.Context(), &out, line); err != nil {
		return fmt.Sprint("error: ", err)
	}
	return out.String()
}

const configHeader = "apiVersion: config.tenantgate.io/v1alpha1\nkind: Configuration\n"

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestSharingExample(t *testing.T) {
	t.Chdir("../../examples/sharing")
	readme, err := os.ReadFile("README.md")
	if err != nil {
		t.Fatal(err)
	}
	cases := strings.Split(strings.Split(string(readme), "```")[1], "$ tenantgate ")[1:]
	for _, c := range cases {
		line, want, _ := strings.Cut(c, "\n")
		if got := output(t, line+
			" --policy-dir . --abac-policy-file abac.jsonl --assume-admission"); !strings.Contains(squeeze(got),
			squeeze(want)) {
			t.Errorf("%s:\n%s\nwant:\n%s", line, got, want)
		}
	}
	if len(cases) < 10 {
		t.Errorf("found only %d commands", len(cases))
	}
}

func TestInspecting(t *testing.T) {
	t.Chdir(
		testworld.Dir(t, "tokens.csv", "s3cret,bob,1,devs,,acme", "token", "s3cret\r\n",
			".config.yaml", configHeader+"policy: {defaultTenant: guests}", "a.yaml",
			strings.Join([]string{
				testworld.Ours("Tenant", "acme",
					`{identities: [{provider: cloud, value: d1}], owners: [{kind: User, name: "eve\nacme\tUser"}]}`),
				testworld.Ours("IdentityProvider", "local", "{tokenFile: {file: tokens.csv}}"),
				testworld.Ours("IdentityProvider", "cloud", "{keystone: {url: 'https://keystone.invalid'}}"),
				"{apiVersion: v1, kind: Namespace, metadata: {name: web, labels: {tenantgate.io/tenant: acme}}}\n",
				testworld.ClusterRole("view", testworld.Rule("get,list", "apps", "deployments")),
				testworld.Binding("", "ClusterRole/view", "Group/devs"),
				testworld.Binding("web", "ClusterRole/view", "ServiceAccount/ci"),
			}, "---\n")))
	for line, want := range map[string]string{
		"explain list deployments -n web --token-file token": `Provider local Tenant acme, by the tenant extra or ` +
			`group Request list deployments.apps`,
		"explain get deployments -n web --token-file token":   `by the cluster's RBAC Result allowed`,
		"explain get pods -n web --token-file token":          `no binding that allows it Code NoGrant Result refused`,
		"explain get /metrics --as bob":                       "Tenant none",
		"explain get pods --token-file s3cret":                `error: --token-file takes a file, or "-": no such file`,
		"explain get pods --token-file a.yaml":                "error: the token is not authenticated",
		"explain get po --as bob":                             `error: "po" is no built-in resource`,
		"explain get /metrics --as bob --config .config.yaml": "Tenant guests, by the default tenant",
		"who-can create namespaces --mode audit":              "acme User",
		"who-can get pods -o yaml":                            "must be table or json",
		"who-can get secrets -n none -o json":                 "[]",
		"who-can list deployments -n web": `THROUGH acme Group devs ClusterRoleBinding "view-devs" (a.yaml:23) to ` +
			`ClusterRole "view" (a.yaml:18), by the cluster's RBAC ` +
			`acme KeystoneRole cloud: admin on domain:d1`,
		"who-can get deployments -n web":                `acme ServiceAccount web/ci RoleBinding "web/view-ci"`,
		"who-can delete pods -n web":                    `acme User "eve\nacme\tUser" ownership`,
		"access --as system:serviceaccount:web:ci":      `web deployments.apps get,list RoleBinding`,
		"access --as system:serviceaccount:web:ci -n x": `error: namespace "x" does not exist`,
		"access --as bob":                               `error: "bob" has no tenant`,
		"access --as u --tenant system --as-group devs": `THROUGH (cluster-wide) deployments.apps get,list ` +
			`ClusterRoleBinding`,
		"access --token-file token -n web -o json": `"clusterRBAC": true`,
	} {
		if got := output(t, line+" --policy-dir ."); !strings.Contains(squeeze(got), want) ||
			strings.Contains(got, "s3cret") {
			t.Errorf("%s:\n%s\nwant: %s", line, got, want)
		}
	}
}
