//go:build e2e

package e2e

import (
	"os"
	"strings"
	"testing"
)

const (
	isClusterDefaultStorage = `annotations: {storageclass.kubernetes.io/is-default-class: "true"}`
	isClusterDefaultIngress = `annotations: {ingressclass.kubernetes.io/is-default-class: "true"}`
)

func exampleClasses(t *testing.T, names ...string) (manifests string) {
	t.Helper()
	for _, name := range names {
		manifests += "---\n" + string(must(os.ReadFile("../../examples/classes/"+name+".yaml"))(t))
	}
	return manifests
}

// applyForTest applies objects as the administrator, and deletes them when the test ends.
func applyForTest(t *testing.T, manifests string) {
	t.Helper()
	admin := as(t, "admin").sending(manifests)
	t.Cleanup(func() { admin.can("delete --ignore-not-found -f -") })
	admin.can("apply -f -")
}

// deleteTenantsAfter waits until the tenants are gone when the test ends, so that their classes can go too.
func deleteTenantsAfter(t *testing.T, tenants ...string) {
	t.Helper()
	admin := as(t, "admin")
	t.Cleanup(func() {
		admin.can("delete --ignore-not-found --wait=false tenants", tenants...)
		admin.can("delete --wait=false namespaces -l", "tenantgate.io/tenant in ("+strings.Join(tenants, ",")+")")
		admin.can("delete --ignore-not-found tenants", tenants...)
	})
}

// soonHasSandboxQuota waits for the quota's status. Until then, the API server refuses what the quota counts.
func soonHasSandboxQuota(owner actor, namespace string) {
	owner.t.Helper()
	owner.soonSees(`"pods"`, "-n "+namespace+" get resourcequota sandbox -o=jsonpath={.status.used}")
	owner.soonDryRuns(namespace, admitted(hardenedPod()))
}

func storageClassNamed(name, reclaimPolicy string) string {
	return flowObject("storage.k8s.io/v1 StorageClass", name,
		"provisioner: example.com/none, reclaimPolicy: "+reclaimPolicy)
}

func priorityClassNamed(name, fields string) string {
	return flowObject("scheduling.k8s.io/v1 PriorityClass", name, fields)
}

func runtimeClassNamed(name string) string {
	return flowObject("node.k8s.io/v1 RuntimeClass", name, "handler: "+name)
}

// schemalessCRD defines a namespaced kind that has the version v1.
func schemalessCRD(kind, group, annotations string) string {
	plural := strings.ToLower(kind) + "s"
	return flowObject("apiextensions.k8s.io/v1 CustomResourceDefinition",
		plural+"."+group+", annotations: {"+annotations+"}",
		"spec: {group: "+group+", scope: Namespaced, names: {kind: "+kind+", plural: "+plural+`},
 versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}`)
}
