package main

import (
	"strings"
	"testing"

	"github.com/tenantgate/tenantgate/internal/testworld"
)

const capsuleTenants = `apiVersion: capsule.clastix.io/v1beta2
kind: Tenant
metadata: {name: acme}
spec:
  owners: [{kind: User, name: ann}]
  additionalRoleBindings: [{clusterRoleName: writer, subjects: [{kind: User, name: bo}]}]
  nodeSelector: {pool: shared}
status: {namespaces: [shop]}
---
apiVersion: capsule.clastix.io/v1beta2
kind: Tenant
metadata: {name: globex}
spec:
  owners: [{kind: User, name: ann}]
  ingressOptions: {allowWildcardHostnames: true}
  nodeSelector: {pool: shared}
status: {namespaces: [lab]}
`

const capsuleScenario = `apiVersion: tenantgate.io/v1alpha1
kind: Tenant
metadata: {name: staff}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: writer}
rules: [{apiGroups: [""], resources: [configmaps], verbs: [create]}]
---
apiVersion: tenantgate.io/v1alpha1
kind: Scenario
policy: [imported.yaml]
cases:
- name: a binding holds in its tenant
  as: &bo {user: "corp:staff:bo", tenant: staff}
  create: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop}}
  expect: allow
- name: and in no other
  as: *bo
  create: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: lab}}
  expect: deny
- name: a plain host
  as: &ann {user: "corp:staff:ann", tenant: staff}
  create: {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a, namespace: shop},
    spec: {rules: [{host: www.a.example}]}}
  expect: allow
- name: a wildcard host
  as: *ann
  create: {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: b, namespace: shop},
    spec: {rules: [{host: "*.b.example"}]}}
  expect: deny
  message: is a wildcard
- name: a wildcard host where Capsule allowed it
  as: *ann
  create: {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: c, namespace: lab},
    spec: {rules: [{host: "*.c.example"}]}}
  expect: allow
`

func TestImportedTenantsWork(t *testing.T) {
	imported := output(t, "import capsule --name-prefix corp:staff: "+testworld.Dir(t, "in.yaml", capsuleTenants))
	var out strings.Builder
	dir := testworld.Dir(t, "imported.yaml", imported, "scenario.yaml", capsuleScenario)
	if err := execute(t.Context(), &out, "test "+dir+"/scenario.yaml"); err != nil {
		t.Errorf("%v\n%s", err, &out)
	}
}

func TestImportPrintsNothingLooserUnlessAllowed(t *testing.T) {
	dir := testworld.Dir(t, "in.yaml", strings.Replace(capsuleTenants, "nodeSelector", "nodeSelektor", 1))
	var out strings.Builder
	if err := execute(t.Context(), &out, "import capsule "+dir); err == nil || out.Len() > 0 {
		t.Errorf("got %v and %q", err, &out)
	}
	if got := output(t, "import capsule --allow-looser "+dir); !strings.Contains(got, "kind: Tenant") {
		t.Errorf("got %q", got)
	}
}
