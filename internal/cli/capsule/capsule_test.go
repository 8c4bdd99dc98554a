package capsule

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/document"
)

const header = "apiVersion: capsule.clastix.io/v1beta2\nkind: Tenant\n"

func tenantYAML(name, spec string) string {
	return "---\n" + header + "metadata: {name: " + name + "}\nspec: {" + spec + "}\n"
}

func tryImport(t *testing.T, text string) (*Result, error) {
	t.Helper()
	documents, errs := document.Parse("in.yaml", []byte(text))
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	return Import(documents, Options{MembersFrom: "staff", TrimPrefix: "oidc:", NamePrefix: "corp:staff:"})
}

func mustImport(t *testing.T, text string) *Result {
	t.Helper()
	result, err := tryImport(t, text)
	if err != nil {
		t.Fatal(err)
	}
	for _, object := range all[v1alpha1.Object](result) {
		if errs := object.Validate(); len(errs) > 0 {
			t.Error(errs)
		}
	}
	return result
}

func all[T any](result *Result) (found []T) {
	for _, object := range result.Objects {
		if typed, ok := object.(T); ok {
			found = append(found, typed)
		}
	}
	return found
}

func wantYAML(t *testing.T, got any, want string) {
	t.Helper()
	var a, b any
	encoded, err := yaml.Marshal(got)
	if err != nil || yaml.Unmarshal(encoded, &a) != nil || yaml.Unmarshal([]byte(want), &b) != nil ||
		!reflect.DeepEqual(a, b) {
		t.Errorf("got (%v)\n%s\nwant %s", err, encoded, want)
	}
}

func wantFindings(t *testing.T, result *Result, want ...string) {
	t.Helper()
	var got []string
	for _, finding := range result.Findings {
		got = append(got, strings.TrimSpace(string(finding.Effect)+" "+finding.Field))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got findings %q, want %q", result.Findings, want)
	}
}

func TestUnknownFieldsAreNamedWithTheirLines(t *testing.T) {
	result := mustImport(t, header+`metadata: {name: acme}
spec:
  nodeSelektor: {pool: a}
  networkPolicies:
    items:
    - podSelector: {}
      ingres: []
  cordoned: true
`)
	want := []string{
		`in.yaml:5: looser: Tenant "acme": spec.nodeSelektor: unknown field, which may be a limit`,
		`in.yaml:9: looser: Tenant "acme": spec.networkPolicies.items[0].ingres: unknown field, which may be a limit`,
	}
	var got []string
	for _, finding := range result.Findings {
		got = append(got, finding.String())
	}
	slices.Sort(got)
	if !slices.Equal(got, want) || result.Whole != 0 || !all[*v1alpha1.Tenant](result)[0].Spec.ReadOnly {
		t.Errorf("got %q, %d whole", got, result.Whole)
	}
}

func TestPeople(t *testing.T) {
	result := mustImport(t, tenantYAML("acme", `
  owners: [{kind: User, name: "oidc:ann"}, {kind: Group, name: audit, clusterRoles: [view]},
    {kind: ServiceAccount, name: "system:serviceaccount:flux:deployer"},
    {kind: ServiceAccount, name: "system:serviceaccount:shop:robot"},
    {kind: ServiceAccount, name: "system:serviceaccount:lab:robot"}],
  permissions: {matchOwners: [{matchLabels: {team: sre}}]},
  additionalRoleBindings: [{clusterRoleName: edit, subjects: [{kind: User, name: bo},
    {kind: ServiceAccount, name: ci, namespace: flux}, {kind: ServiceAccount, name: ci, namespace: lab}]}]`)+
		"status: {namespaces: [shop]}\n"+tenantYAML("globex", "")+`status: {spaces: [{name: lab}]}
---
{apiVersion: capsule.clastix.io/v1beta2, kind: TenantOwner, metadata: {name: sre, labels: {team: sre}},
  spec: {kind: Group, name: sre}}
`)
	acme := all[*v1alpha1.Tenant](result)[0]
	wantYAML(t, acme.Spec.Owners, `[{kind: User, name: "corp:staff:ann"},
  {kind: ServiceAccount, name: deployer, namespace: flux, tenant: system},
  {kind: ServiceAccount, name: robot, namespace: shop},
  {kind: ServiceAccount, name: robot, namespace: lab, tenant: globex}, {kind: Group, name: "corp:staff:sre"}]`)
	var bound []string
	for _, b := range all[*rbacv1.RoleBinding](result) {
		for _, subject := range b.Subjects {
			bound = append(bound, b.Namespace+" "+b.RoleRef.Name+" "+subject.Name)
		}
	}
	wantYAML(t, bound, `["tenant-acme view corp:staff:audit", "tenant-acme edit corp:staff:bo"]`)
	if objects := acme.Spec.Objects; len(objects) != 1 || !strings.Contains(string(objects[0].Raw), `"flux"`) {
		t.Errorf("the system's service account is not bound in each namespace: %v", objects)
	}
	wantFindings(t, result, "stricter spec.permissions.matchOwners[0]", "stricter spec.owners[1].clusterRoles",
		"stricter spec.additionalRoleBindings[0]")
}

func TestAnnotationsOfV1beta1(t *testing.T) {
	result := mustImport(t, `apiVersion: capsule.clastix.io/v1beta1
kind: Tenant
metadata:
  name: acme
  annotations:
    clusterrolenames.capsule.clastix.io/user.bo__AT__example.com: view
    capsule.clastix.io/protected: ""
    capsule.clastix.io/cordon: "true"
    capsule.clastix.io/deny-wildcard: "false"
    capsule.clastix.io/forbidden-namespace-labels: cost,zone
    capsule.clastix.io/forbidden-namespace-annotations-regexp: ^corp\.example/
    capsule.clastix.io/surprise: "1"
    quota.resources.capsule.clastix.io/caches.db.example_v1: "3"
    example.com/note: kept
spec: {owners: [{kind: User, name: Bo@example.com}]}
`)
	tenant := all[*v1alpha1.Tenant](result)[0]
	wantYAML(t, tenant.ObjectMeta, `{name: acme, annotations: {example.com/note: kept}}`)
	wantYAML(t, tenant.Spec, `{membersFrom: staff, readOnly: true, preventDeletion: true,
  quota: {count/caches.db.example: "3"},
  metadata: {namespaces: {protectedLabels: [cost, zone], protectedAnnotations: ["corp.example/*"]}}}`)
	wantFindings(t, result, "looser metadata.annotations[capsule.clastix.io/surprise]",
		"stricter spec.owners[0].clusterRoles")
}

func TestNamespacesAndOtherKinds(t *testing.T) {
	result := mustImport(t, tenantYAML("acme", "storageClasses: {matchLabels: {tier: fast}}")+`
status: {namespaces: [shop, default]}
---
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Namespace, metadata: {name: web, labels: {capsule.clastix.io/tenant: acme, stage: test}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: lost, labels: {capsule.clastix.io/tenant: gone}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: monitoring}}
- {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: ssd, labels: {tier: fast}}}
- {apiVersion: capsule.clastix.io/v1beta2, kind: ResourcePool, metadata: {name: pool}}
`)
	var got []metav1.ObjectMeta
	for _, namespace := range all[*metav1.PartialObjectMetadata](result) {
		got = append(got, namespace.ObjectMeta)
	}
	wantYAML(t, got, `[{name: tenant-acme, labels: {tenantgate.io/tenant: acme}},
  {name: shop, labels: {tenantgate.io/tenant: acme}},
  {name: web, labels: {tenantgate.io/tenant: acme, capsule.clastix.io/tenant: acme, stage: test}}]`)
	wantYAML(t, all[*v1alpha1.Tenant](result)[0].Spec.Allow, `{storageClasses: [ssd]}`)
	wantFindings(t, result, "stricter spec.storageClasses.matchLabels",
		"looser status.namespaces[1]", "dropped", "looser")
}

func TestTenantsShareAClass(t *testing.T) {
	tier := func(name, namespaces string) string {
		return tenantYAML(name, `namespaceOptions: {quota: `+namespaces+`}, networkPolicies: {items: [{podSelector: {},
  ingress: [{from: [{namespaceSelector: {matchLabels: {capsule.clastix.io/tenant: `+name+`}}}]}]}]}`)
	}
	result := mustImport(t, tier("acme", "2")+tier("globex", "3")+tenantYAML("initech", "")+tenantYAML("hooli", ""))
	classes, tenants := all[*v1alpha1.TenantClass](result), all[*v1alpha1.Tenant](result)
	if len(classes) != 1 || result.Whole != 4 {
		t.Fatalf("got %d classes, and findings %q", len(classes), result.Findings)
	}
	wantYAML(t, classes[0].Spec, `{allow: {loadBalancerIPs: [0.0.0.0/0, "::/0"]}, objects: [{kind: NetworkPolicy,
  apiVersion: networking.k8s.io/v1, metadata: {name: imported-0}, spec: {podSelector: {},
  ingress: [{from: [{namespaceSelector: {matchLabels: {tenantgate.io/tenant: $(tenant)}}}]}]}}]}`)
	wantYAML(t, tenants[1].Spec, `{membersFrom: staff, class: `+classes[0].Name+`, quota: {count/namespaces: "3"}}`)
	wantYAML(t, tenants[2].Spec, `{membersFrom: staff}`)
}

func TestBadInputIsRefused(t *testing.T) {
	owning := func(name string) string { return tenantYAML(name, "") + "status: {namespaces: [shop]}\n" }
	for want, text := range map[string]string{
		"found no Tenant": "apiVersion: v1\nkind: Namespace\nmetadata: {name: a}",
		"in.yaml:1: the apiVersion of Capsule's Tenant": "apiVersion: tenantgate.io/v1alpha1\nkind: Tenant",
		"cannot be a tenant's name":                     tenantYAML("tenant-a", ""),
		"--members-from":                                tenantYAML("staff", ""),
		"already defined at in.yaml:2":                  tenantYAML("a", "") + tenantYAML("a", ""),
		`also belongs to Tenant "a"`:                    owning("a") + owning("b"),
		"in.yaml:5: spec.cordoned: must be true":        tenantYAML("a", `cordoned: "true"`),
		"owners[0].kind: must be User":                  tenantYAML("a", "owners: [{kind: user, name: b}]"),
		"must be system:serviceaccount:":                tenantYAML("a", "owners: [{kind: ServiceAccount, name: b}]"),
		"hard[pods]: the amount is missing":             tenantYAML("a", "resourceQuotas: {items: [{hard: {pods: }}]}"),
		`in.yaml:2: unknown kind "tenant"`:              strings.Replace(header, "Tenant", "tenant", 1),
		"must be Tenant or Namespace":                   tenantYAML("a", "resourceQuotas: {scope: tenant}"),
	} {
		if _, err := tryImport(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
