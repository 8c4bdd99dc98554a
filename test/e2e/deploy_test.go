//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func deployment(t *testing.T) string {
	t.Helper()
	return "---\n" + string(must(os.ReadFile("testdata/chart/templates/deployment.yaml"))(t))
}

// Nothing here is retried until the namespaces exist: each write follows the
// namespace's creation before any informer can have seen it.
func TestOwnerDeploysIntoNewNamespaces(t *testing.T) {
	alice := as(t, "acme-alice")
	chart := must(filepath.Abs("testdata/chart"))(t)
	var names []string
	for i := range 20 {
		applied, installed := fmt.Sprint("acme-applied-", i), fmt.Sprint("acme-installed-", i)
		alice.apply(namespace(applied, "") +
			strings.Replace(deployment(t), "{name: web}", "{name: web, namespace: "+applied+"}", 1))
		must(
			alice.Run(t.Context(), "", "helm", "upgrade", "--install", "--create-namespace", "-n", installed, "web",
				chart))(t)
		names = append(names, applied, installed)
	}
	for _, name := range names {
		alice.soonSees("pod/web-", "get pods -o name -n "+name)
	}
	alice.sees(`"pod-security.kubernetes.io/enforce":"baseline"`, "get ns "+names[0], labels)
	alice.sees("keystone:acme:alice", "get ns "+names[1]+" -o=jsonpath={.metadata.annotations}")
	must(
		alice.Run(t.Context(), "", "helm", "upgrade", "--install", "--create-namespace", "-n", names[1], "web", chart))(
		t)

	alice.can("delete ns --timeout=170s", names...)
	if left := as(t, "admin").can("get ns -o name --ignore-not-found", names...); left != "" {
		t.Errorf("namespaces are left:\n%s", left)
	}
}

func TestNamespacesNeedThePrefixAndAGrant(t *testing.T) {
	alice := as(t, "acme-alice")
	for _, name := range []string{"shop", "acmeshop", "globex-shop", "tenant-acme-2", "kube-acme"} {
		alice.cannot(`its namespaces are named "acme-..."`, "create ns "+name)
	}
	alice.sending(namespace("acme-ssa", "")).can("apply --server-side -f -")
	alice.sending("{apiVersion: v1, kind: Namespace, metadata: {generateName: acme-}}").sees("namespace/acme-",
		"create -f -")
	alice.sending(namespace("acme-loose", "pod-security.kubernetes.io/enforce: privileged")).
		cannot(`"baseline" or stricter`, "create -f -")

	dana := as(t, "acme-dana")
	dana.cannot("needs an owner", "create ns acme-dana")
	alice.can("-n tenant-acme create role creator --verb=create --resource=namespaces")
	alice.can("-n tenant-acme create rolebinding creator --role=creator --user=corp:acme:dana")
	dana.soonCan("create ns acme-dana")
	dana.can("-n acme-dana create secret generic hers")
	alice.can("-n tenant-acme delete rolebinding creator")
}
