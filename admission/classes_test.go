package admission_test

import (
	"errors"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/admission"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const (
	newClass  = "CREATE tenantclasses.tenantgate.io"
	addTenant = "CREATE tenants.tenantgate.io"
	isDefault = `annotations: {tenantgate.io/default-class: "true"}`
	labsHome  = "{apiVersion: v1, kind: Namespace, metadata: {name: tenant-labs, labels: {tenantgate.io/tenant: labs}}}"
)

// classWorld gives the tenant labs a class with these settings.
func classWorld(t *testing.T, settings string, more ...string) *testworld.World {
	t.Helper()
	return labsWorld(t, "class: tier", append(more, testworld.Ours("TenantClass", "tier", "{"+settings+"}"))...)
}

func TestBadClassIsRefusedWithTheFieldsPath(t *testing.T) {
	object := func(text string) string { return "{objects: [{metadata: {name: x}, " + text + "}]}" }
	gate := admission.New(world(t), admission.Options{Copied: kinds.Copied(nil)})
	for settings, want := range map[string]string{
		"{allow: {hosts: ['*.$(tenant).example.com'], registries: ['r.io:5000/$(namespace)', localhost]}}": "",
		object("apiVersion: v1, kind: ConfigMap, data: {a: '$(tenant) ${HOME}'}"):                          "",

		"{allow: {hosts: ['**.example.com']}}":           "spec.allow.hosts[0]",
		"{allow: {hosts: [a.io, '$(team).a.io']}}":       "unknown variable $(team)",
		"{allow: {storageClasses: ['ssd-[ab]']}}":        "spec.allow.storageClasses[0]",
		"{allow: {priorityClasses: ['^a$']}}":            "spec.allow.priorityClasses[0]",
		"{allow: {registries: [nginx]}}":                 "spec.allow.registries[0]",
		"{allow: {registries: ['https://r.io']}}":        "spec.allow.registries[0]",
		"{allow: {registries: ['r.io/']}}":               "spec.allow.registries[0]",
		"{allow: {registries: ['r.io/web:1']}}":          "spec.allow.registries[0]",
		"{allow: {registry: [r.io]}}":                    "spec.allow.registry: unknown field",
		"{allow: {serviceTypes: [clusterip]}}":           "spec.allow.serviceTypes[0]",
		"{allow: {loadBalancerIPs: [10.0.0/8]}}":         "spec.allow.loadBalancerIPs[0]",
		"{allow: {status: [pods]}}":                      "spec.allow.status[0]",
		"{allow: {customResources: [Cluster]}}":          "spec.allow.customResources[0]",
		"{nodes: {tolerations: [{value: a}]}}":           "spec.nodes.tolerations[0].key",
		"{defaults: {storageClass: '${tenant}'}}":        "spec.defaults.storageClass",
		"{metadata: {namespaces: {labels: {T: other}}}}": "spec.metadata.namespaces.labels[tenantgate.io/tenant]",
		"{secrets: [tenantgate-login]}":                  "spec.secrets[0]",

		object("apiVersion: v1, kind: ConfigMap, data: {a: $(who)}"):          "spec.objects[0].data.a",
		object("apiVersion: v1, kind: LimitRange, spec: {limts: []}"):         "spec.limts: unknown field",
		object("apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole"): "cluster-scoped",
		object("apiVersion: apps/v1, kind: Deployment"):                       "policy.publishKinds",
		object("kind: ConfigMap"):                                             "spec.objects[0].apiVersion",
	} {
		checkWith(t, gate, []scenario{
			{ops, newClass, "", withSpec("c", settings), want},
		})
	}
	checkWith(t, gate, []scenario{
		{alice, newClass, "", withSpec("c", "{}"), "only the cluster's operator"},
		{ops, addTenant, "", withSpec("x", "{allow: {registries: [nginx]}}"), "spec.allow.registries[0]"},
		{ops, addTenant, "", withSpec("x", "{membersFrom: system}"), "spec.membersFrom"},
	})
}

func TestUnusableClassClosesWrites(t *testing.T) {
	doubled := classWorld(t, "")
	doubled.Put(&v1alpha1.TenantClass{ObjectMeta: metav1.ObjectMeta{Name: "tier"}})
	for want, w := range map[string]*testworld.World{
		`class "tier" does not exist`:   labsWorld(t, "class: tier"),
		`class "tier" is misconfigured`: doubled,
	} {
		check(t, w, []scenario{
			{lee, "CREATE configmaps in labs-x", "", object("c", ""), want},
			{lee, "DELETE configmaps in labs-x", object("c", ""), "", want},
			{lee, "CREATE namespaces", "", object("labs-y", "T: labs, PSS: baseline"), want},
			{controller, newPod, "", object("p", ""), want},
			{ops, "DELETE configmaps in labs-x", object("c", ""), "", ""},
			{alice, "CREATE configmaps in acme-web", "", object("c", ""), ""},
		})
	}
}

func TestFreezeRefusesTenantCallersOnly(t *testing.T) {
	const frozen = `tenant "labs" is read-only`
	stored := withSpec("labs", "{readOnly: true, owners: [{kind: User, name: lee}]}")
	check(t, labsWorld(t, "readOnly: true"), []scenario{
		{lee, "CREATE configmaps in labs-x", "", object("c", ""), frozen},
		{alice, "CREATE configmaps in labs-x", "", object("c", ""), frozen},
		{lee, "DELETE namespaces", object("labs-x", "T: labs"), "", frozen},
		{
			lee,
			"UPDATE tenants.tenantgate.io",
			stored,
			withSpec("labs", "{owners: [{kind: User, name: lee}]}"),
			"only spec",
		},
		{controller, newPod, "", object("p", ""), ""},
		{ops, "CREATE configmaps in labs-x", "", object("c", ""), ""},
	})
}

func TestDeletionLocksHoldSystemCallers(t *testing.T) {
	const deleteClass, deleteTenant = "DELETE tenantclasses.tenantgate.io", "DELETE tenants.tenantgate.io"
	check(t, classWorld(t, ""), []scenario{
		{ops, deleteClass, object("tier", ""), "", `in use by tenant "labs"`},
		{ops, deleteClass, "{metadata: {name: tier, finalizers: [tenantgate.io/tenants]}}", "", ""},
		{ops, deleteClass, object("unused", ""), "", ""},
		{lee, deleteClass, object("unused", ""), "", "only the cluster's operator"},
		{ops, deleteTenant, withSpec("x", "{preventDeletion: true}"), "", "preventDeletion"},
		{ops, deleteTenant, withSpec("x", "{}"), "", ""},
	})
}

func TestNewTenantGetsTheDefaultClassAndNothingElse(t *testing.T) {
	options := tenancy.Options{SelfService: 1, DefaultQuota: amounts("pods", "5")}
	byDefault := testworld.Ours("TenantClass", "tier, "+isDefault, "{}")
	const creator = "creator: {tenant: acme, name: alice}, owners: [{kind: User, name: alice, tenant: acme}]"
	w := testworld.New(t, options, byDefault)
	checkFilled(t, w, ops, addTenant, withSpec("x", "{}"), withSpec("x", "{class: tier}"))
	checkFilled(t, w, ops, addTenant, withSpec("x", "{class: other}"), withSpec("x", "{class: other}"))
	checkFilled(t, w, alice, addTenant, withSpec("x", "{}"), withSpec("x", "{class: tier, "+creator+"}"))
	checkFilled(t, testworld.New(t, options), ops, addTenant, withSpec("x", "{allow: {hosts: [], endpoints: false}}"),
		withSpec("x", `{allow: {hosts: [], endpoints: false}, quota: {pods: "5"}}`))
	options.SelfServiceClass = "trial"
	checkFilled(t, testworld.New(t, options, byDefault), alice, addTenant, withSpec("x", "{}"),
		withSpec("x", "{class: trial, "+creator+"}"))

	check(t, w, []scenario{
		{ops, newClass, "", "{metadata: {name: second, " + isDefault + "}}", "cannot both be the default"},
		{alice, addTenant, "", withSpec("x", "{class: gold, "+creator+"}"), "only a name and spec.owners"},
	})
	w.SetUnreadable(&v1alpha1.TenantClass{}, errors.New("down"))
	review := scenario{who: ops, request: addTenant, new: withSpec("x", "{}")}.review(t)
	if response, _ := admitter(w).Mutate(t.Context(), review); response.Allowed {
		t.Error("a Tenant was created while the default class was unknown")
	}
}

func TestSettingsThatAreCopiedNeedEveryRight(t *testing.T) {
	const editor, needs = "editor@system", `the verb "escalate"`
	w := world(t)
	check(t, w, []scenario{
		{editor, newClass, "", withSpec("c", "{quota: {pods: 5}}"), ""},
		{editor, newClass, "", withSpec("c", "{secrets: [providers]}"), needs},
		{
			editor,
			addTenant,
			"",
			withSpec("x", "{objects: [{apiVersion: v1, kind: Secret, metadata: {name: a}}]}"),
			needs,
		},
		{editor, "UPDATE tenants.tenantgate.io", withSpec("x", "{}"), withSpec("x", "{membersFrom: acme}"), needs},
		{ops, newClass, "", withSpec("c", "{secrets: [providers]}"), ""},
	})
}

func TestNameOfAnEarlierTenantNeedsConfirming(t *testing.T) {
	for want, linked := range map[string][]string{"": nil, "confirm=staff": {"staff"}} {
		w := world(t)
		w.Put(&v1alpha1.Tenant{
			ObjectMeta: metav1.ObjectMeta{Name: "team", UID: "1"}, Spec: v1alpha1.TenantSpec{MembersFrom: "staff"},
			Status: v1alpha1.TenantStatus{LinkedTenants: linked},
		})
		check(t, w, []scenario{{ops, addTenant, "", object("staff", ""), want}})
	}
}

func TestHomeCopiesStayWithinTheAuthorsRights(t *testing.T) {
	const create, label = "CREATE secrets in tenant-labs", `tenantgate.io/copy: "true"`
	local := testworld.Binding("tenant-labs", "ClusterRole/edit", "User/lou")
	local = replaceOnce(local, `namespace: "tenant-labs"`,
		`namespace: "tenant-labs", annotations: {tenantgate.io/scope: namespace}`)
	source := object("s", label)
	check(t, labsWorld(t, "", labsHome, local), []scenario{
		{lee, create, "", source, ""},
		{"lou@labs", create, "", object("s", ""), ""},
		{"lou@labs", create, "", source, "in all namespaces of tenant labs"},
		{"lou@labs", "UPDATE secrets in tenant-labs", source, object("s", ""), "in all namespaces"},
		{"lou@labs", "DELETE secrets in tenant-labs", source, "", "in all namespaces"},
		{lee, "CREATE secrets in labs-x", "", source, "only objects in the tenant's home"},
		{lee, create, "", object("s", "tenantgate.io/copy: ja"), `must be "true"`},
		{lee, create, "", "{type: kubernetes.io/service-account-token, " + source[1:], "token cannot be copied"},
	})
}

func TestShareByClusterRoleNeedsItsRights(t *testing.T) {
	share := func(role string) string {
		return withSpec("p", "{rules: [{tenant: globex, group: sre, namespace: labs-x, clusterRole: "+role+"}]}")
	}
	const create = "CREATE accesspolicies.tenantgate.io in tenant-labs"
	check(t, labsWorld(t, "", labsHome, testworld.Binding("labs-x", "ClusterRole/view", "User/vic")), []scenario{
		{lee, create, "", share("edit"), ""},
		{"vic@labs", create, "", share("view"), ""},
		{"vic@labs", create, "", share("edit"), "in namespace labs-x"},
		{"vic@labs", create, "", share("absent"), "absent"},
		{lee, create, "", share("view, resource: pods"), "spec.rules[0].clusterRole"},
		{lee, create, "", withSpec("p", "{rules: [{tenant: '*', user: a, namespace: x, resource: pods}]}"), ".tenant"},
	})
}

func TestDeployerDoesOnlyWhatHelmNeeds(t *testing.T) {
	const wide, narrow = "system:serviceaccount:tenant-labs:ci", "system:serviceaccount:labs-x:ci"
	const create, update, labels = "CREATE namespaces", "UPDATE namespaces", "T: labs, PSS: baseline"
	w := labsWorld(t, "", labsHome, testworld.ClusterRole("admin", testworld.Rule("*", "", "pods")),
		testworld.Binding("tenant-labs", "ClusterRole/admin", "User/"+wide),
		testworld.Binding("tenant-labs", "ClusterRole/admin", "User/person"),
		testworld.Binding("labs-x", "ClusterRole/admin", "User/"+narrow))
	stored := object("labs-x", labels)
	check(t, w, []scenario{
		{wide, create, "", object("labs-y", labels), ""},
		{wide, create, "", object("labs-y", labels, `OWNERS: '[{"kind":"User","name":"x"}]'`), "set its owners"},
		{wide, create, "", object("acme-y", ofAcme), "labs-"},
		{"person@labs", create, "", object("labs-y", labels), "may not create"},
		{narrow, create, "", object("labs-y", labels), "may not create"},
		{narrow, create, "", stored, "already exists"},
		{narrow, update, stored, object("labs-x", labels+", name: labs-x"), ""},
		{narrow, update, stored, object("labs-x", labels+", team: b"), "cannot change it"},
		{wide, update, stored, object("labs-x", labels, "note: x"), "cannot change it"},
		// The API server can have cached an allow for an account whose binding is gone.
		{
			"system:serviceaccount:labs-x:former",
			update,
			stored,
			object("labs-x", labels+", team: b"),
			"cannot change it",
		},
	})
}

func TestPeopleSpendTheirTeamsWriteRate(t *testing.T) {
	const create = "CREATE configmaps in "
	check(t, labsWorld(t, "membersFrom: acme, writesPerSecond: 1"), []scenario{
		{"lee@acme", create + "labs-x", "", object("c", ""), ""},
		{"lee@acme", create + "labs-x", "", object("c", ""), `tenant "labs"`},
		{"lee@acme", create + "acme-web", "", object("c", ""), ""},
		{"guest@acme", create + "labs-x", "", object("c", ""), ""},
	})
}
