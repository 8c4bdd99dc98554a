//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tenantgate/tenantgate/test/stack"
)

const publishedPolicy = `-n tenantgate-system get configmap tenantgate-policy -o=jsonpath={.data.configuration\.yaml}`

// configFile writes a configuration file into the stack's directory, and returns the flag for it.
func configFile(t *testing.T, sections string) string {
	t.Helper()
	content := "apiVersion: config.tenantgate.io/v1alpha1\nkind: Configuration\n" + sections
	return "--config=" + writeFile(t, lab.Dir, uniqueName()+".yaml", content)
}

func TestChartConfiguration(t *testing.T) {
	rendered := objectsOf(t, must(runHelm(t, "template", `{exemptNamespaces: [a], extraArgs: [--exempt-namespace=b],
 config: {policy: {defaultTenant: guests, tenantRegoMillis: 1000000}}}`))(t))
	args := acceptsArgs(t, rendered["DaemonSet/tenantgate"], "spec", "template", "spec")
	if !slices.Contains(args, "--exempt-namespace=a") || !slices.Contains(args, "--exempt-namespace=b") {
		t.Errorf("extraArgs must add to exemptNamespaces, got %q", args)
	}
	as(t, "admin").sees("guests, by the default tenant", "tenantgate explain get pods --as=nobody",
		chartConfig(t, rendered))
	if _, err := runHelm(t, "template", "{config: {policy: {mode: audit}}}"); !strings.Contains(
		fmt.Sprint(err), "config.policy.mode cannot be set") {
		t.Errorf("a mode that the manifests would not follow: got %v", err)
	}
}

func TestCommandsUseThePublishedPolicy(t *testing.T) {
	admin, usual := as(t, "admin"), lab.Gate.Args
	restart := func(args []string) {
		lab.Gate.Terminate()
		lab.Gate.Args = args
		ok(t, lab.Gate.Up(context.Background()))
	}
	t.Cleanup(func() {
		restart(usual)
		admin.apply(lab.Manifests)
		admin.soonSees("mode: enforce", publishedPolicy)
	})
	file := configFile(t, "policy: {mode: audit, systemUsers: [olga], publishKinds: [v1/ServiceAccount]}\n"+
		"install: {url: '"+lab.Gate.URL+"'}\n")
	restart(append(slices.Clone(usual), file))
	admin.soonSees("mode: audit", publishedPolicy)
	admin.sees("- "+stack.ExemptNamespace, publishedPolicy)
	report, _ := admin.try("tenantgate doctor")
	if want := "does not allow it to create serviceaccounts"; !strings.Contains(report, want) {
		t.Errorf("want %q in:\n%s", want, report)
	}
	admin.apply(must(lab.Tenantgate(t.Context(), "manifests", file))(t))

	const olga = "tenantgate explain get pods --as=olga -o json"
	admin.sees(`"tenant": "system"`, olga)
	admin.sees(`"tenant": ""`, olga, configFile(t, "policy: {systemUsers: []}"))
	admin.sees(`"tenant": "system"`, olga, configFile(t, "policy: {systemUsers: []}"), "--system-user=olga")

	admin.apply(ours("Tenant", "audited", "{owners: [{kind: User, name: ann}]}"))
	defer admin.can("delete tenant audited --wait=false")
	const create = "tenantgate explain create namespaces --as=ann --tenant=audited -o json"
	admin.sees(`"allowed": true`, create)
	admin.sees(`"allowed": false`, create, "--mode=enforce")
	admin.sees("ann", "tenantgate who-can create namespaces")

	admin.can("-n tenantgate-system patch configmap tenantgate-policy -p", `{"data":{"configuration.yaml":"{oops"}}`)
	admin.soonSees("mode: audit", publishedPolicy)
}

func TestTenantsCannotTouchThePublishedPolicy(t *testing.T) {
	as(t, "admin").soonSees("mode: enforce", publishedPolicy)
	const refusal = `namespace "tenantgate-system" is not in tenant "acme"`
	alice := as(t, "acme-alice")
	alice.cannot(refusal, publishedPolicy)
	alice.cannot(refusal, "-n tenantgate-system delete configmap tenantgate-policy")
	alice.sending("{apiVersion: v1, kind: ConfigMap, metadata: {name: tenantgate-policy}}").
		cannot(refusal, "-n tenantgate-system apply --server-side -f -")
}

func TestDoctorFindsExemptTenants(t *testing.T) {
	admin := as(t, "admin")
	admin.apply(ours("Tenant", "lax", "{owners: [{kind: Group, name: ops}, {kind: Group, name: 'system:nodes'}]}"))
	defer admin.can("delete tenant lax --wait=false")
	admin.soonSees("agree on who is exempt", "tenantgate doctor")
	admin.sees("only 2 callers were checked", "tenantgate doctor --max-probes=2")

	must(lab.Tenantgate(t.Context(), "apiserver-config", "--url="+lab.Gate.URL, "--out=lax",
		"--exempt-namespace=acme-web,acme-unborn"))(t)
	path := filepath.Join(lab.Dir, "lax", "authorization-config.yaml")
	edited := strings.Replace(string(must(os.ReadFile(path))(t)), "kubeadm:cluster-admins", "ops", 1)
	ok(t, os.WriteFile(path, []byte(edited), 0o600))
	lax, _, _ := otherAPIServer(t, "--authorization-config="+path)

	// These flags repeat the API server's, and must not hide that the server lacks them.
	report, err := lax.try("tenantgate doctor --exempt-namespace=acme-web,acme-unborn")
	if err == nil {
		t.Error("doctor did not fail")
	}
	for _, want := range []string{
		`does not ask tenantgate about the service accounts of namespace "acme-web"`,
		`does not ask tenantgate about Group "ops"`,
		`exempts namespace "acme-unborn", but the server does not, so a tenant could create`,
		`the server exempts namespace "` + stack.ExemptNamespace + `", but the API server does not`,
		`policy.exemptNamespaces is ["acme-unborn" "acme-web"] by your flags`,
	} {
		if !strings.Contains(report, want) {
			t.Errorf("want %s in:\n%s", want, report)
		}
	}

	defer admin.apply(lab.Manifests)
	admin.apply(must(lab.Tenantgate(t.Context(), "manifests", "--url="+lab.Gate.URL, "--admit-everywhere",
		"--exempt-namespace=acme-web"))(t))
	admin.cannot(`the admission webhooks exempt namespace "acme-web", which belongs to tenant "acme"`,
		"tenantgate doctor")
}
