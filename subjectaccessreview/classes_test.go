package subjectaccessreview_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/testworld"
)

func namespaceOf(tenant, name string) string {
	return "{apiVersion: v1, kind: Namespace, metadata: {name: " + name +
		", labels: {tenantgate.io/tenant: " + tenant + "}}}"
}

// team returns a tenant with one namespace, whose people sign in to acme.
func team(name, settings string) string {
	return testworld.Ours(
		"Tenant",
		name,
		"{membersFrom: acme, owners: [{kind: User, name: "+name+"-lead}], "+settings+"}",
	) +
		"---\n" + namespaceOf(
		name,
		name+"-x",
	)
}

func TestPeopleWorkInSeveralTeams(t *testing.T) {
	const pia = "pia@acme"
	w := world(
		t,
		team("red", ""),
		team("blue", ""),
		team("green", ""),
		testworld.Binding(
			"red-x",
			"ClusterRole/edit",
			"User/pia",
		),
		testworld.Binding("blue-x", "ClusterRole/view", "User/pia"),
	)
	check(t, w, []scenario{
		{pia, "create pods in red-x", allow, ""},
		{pia, "list pods in blue-x", allow, ""},
		{pia, "create pods in blue-x", deny, "tenant-blue"},
		{pia, "get tenants.tenantgate.io blue", allow, ""},
		{pia, "get tenants.tenantgate.io green", deny, ""},
		{pia, "list pods in green-x", deny, "is not in one of your tenants"},
		{pia, "list pods in missing", deny, "is not in one of your tenants"},
		{pia, "list namespaces", deny, "in (blue,red)"},
		{pia, "create namespaces", deny, "tenant-blue"},
		{"red-lead@acme", "create namespaces", allow, ""},
		{"red-lead@acme", "delete secrets in red-x", allow, ""},
		{alice, "list pods in red-x", deny, "is not in tenant"},
		{"pia@globex", "list pods in red-x", deny, "is not in tenant"},
		{"pia@red", "list pods in red-x", deny, "does not exist"},
	})
	orphan := testworld.Ours("Tenant", "red", "{membersFrom: paused}") + "---\n" + namespaceOf("red", "red-x")
	check(t, world(t, orphan), []scenario{{"system:serviceaccount:red-x:a", "list pods in red-x", deny, "suspended"}})
}

func TestFreezeAndMissingClassKeepReads(t *testing.T) {
	const lead = "red-lead@acme"
	for settings, want := range map[string]string{"readOnly: true": "read-only", "class: gone": "does not exist"} {
		check(t, world(t, team("red", settings)), []scenario{
			{lead, "list secrets in red-x", allow, ""},
			{lead, "get pods/log in red-x", allow, ""},
			{lead, "delete pods in red-x", deny, want},
			{lead, "get pods/exec in red-x", deny, want},
			{alice, "delete pods in red-x", deny, "is not in tenant"},
			{"ops@system", "delete pods in red-x", allow, ""},
		})
	}
}

func TestMissingClassKeepsItsLastCeiling(t *testing.T) {
	w := world(t, namespaceOf("red", "red-x"))
	w.Put(&v1alpha1.Tenant{
		ObjectMeta: metav1.ObjectMeta{Name: "red"},
		Spec:       v1alpha1.TenantSpec{Class: "gone", Owners: []v1alpha1.Subject{{Kind: "User", Name: "rita"}}},
		Status:     v1alpha1.TenantStatus{Settings: &v1alpha1.Settings{Ceiling: "view"}},
	})
	check(t, w, []scenario{
		{"rita@red", "list pods in red-x", allow, ""}, {"rita@red", "list secrets in red-x", deny, "view"},
	})
}

func TestClassOpensResources(t *testing.T) {
	const red, blue, status = "red-lead@acme", "blue-lead@acme", "update ingresses.networking.k8s.io/status in "
	class := testworld.Ours("TenantClass", "tier",
		"{allow: {endpoints: true, status: [ingresses.networking.k8s.io], customResources: [dials.x.io]}}")
	check(t, world(t, class, team("red", "class: tier, allow: {endpoints: false}"), team("blue", ""),
		team("green", "class: tier")), []scenario{
		{red, status + "red-x", allow, ""},
		{red, "update services/status in red-x", deny, "status"},
		{blue, status + "blue-x", deny, "status"},
		{red, "create dials.x.io in red-x", allow, ""},
		{blue, "create dials.x.io in blue-x", deny, ""},
		{"green-lead@acme", "create endpoints in green-x", allow, ""},
		{red, "create endpoints in red-x", deny, "Endpoints"},
		{red, "get tenantclasses.tenantgate.io tier", allow, ""},
		{red, "list tenantclasses.tenantgate.io", deny, "only your own"},
		{red, "patch tenantclasses.tenantgate.io tier", deny, ""},
		{blue, "get tenantclasses.tenantgate.io tier", deny, "only your own"},
	})
}

func TestSharesByClusterRoleAndWithEveryTenant(t *testing.T) {
	check(t, world(t,
		testworld.Policy("tenant-acme", "p", "tenant: globex, group: sre, namespace: acme-web, clusterRole: view"),
		testworld.Policy("tenantgate-system", "p", "tenant: '*', group: '*', namespace: monitoring, clusterRole: view"),
	), []scenario{
		{sre, "list pods in acme-web", allow, "AccessPolicy"},
		{sre, "list secrets in acme-web", deny, ""},
		{sre, "get pods/exec in acme-web", deny, ""},
		{sre, "list pods in acme-data", deny, ""},
		{alice, "list pods in monitoring", allow, ""},
		{sre, "list pods in monitoring", allow, ""},
		{sre, "list pods in kube-system", deny, ""},
		{"system:anonymous", "list pods in monitoring", deny, ""},
	})
}

func TestDeployerMayAskForItsNamespace(t *testing.T) {
	const robot = "system:serviceaccount:acme-web:ci"
	check(t, world(t, testworld.ClusterRole("admin", testworld.Rule("*", "", "pods")),
		testworld.Binding("acme-web", "ClusterRole/admin", "User/"+robot),
		testworld.Binding("acme-web", "ClusterRole/admin", "User/person"),
	), []scenario{
		{robot, "create namespaces", allow, "admission checks it"},
		{robot, "patch namespaces acme-web", allow, "admission checks it"},
		{robot, "patch namespaces acme-data", noOpinion, ""},
		{robot, "delete namespaces acme-web", noOpinion, ""},
		{"person@acme", "create namespaces", deny, ""},
	})
}

func TestShareWithATeamNamesItsPeople(t *testing.T) {
	const line = "tenant: red, user: '*', namespace: blue-x, clusterRole: view"
	shares := []string{
		team("blue", ""), namespaceOf("blue", "tenant-blue"), testworld.Policy("tenant-blue", "p", line),
		testworld.Binding("red-x", "ClusterRole/edit", "User/pia"),
	}
	check(t, world(t, append(shares, team("red", ""))...), []scenario{
		{"pia@acme", "list pods in blue-x", allow, "AccessPolicy"},
		{"red-lead@acme", "list pods in blue-x", allow, "AccessPolicy"},
		{"system:serviceaccount:red-x:ci", "list pods in blue-x", allow, "AccessPolicy"},
		{"pia@acme", "list secrets in blue-x", deny, ""},
		{alice, "list pods in blue-x", deny, "is not in tenant"},
		{"pia@globex", "list pods in blue-x", deny, "is not in tenant"},
	})
	editing := testworld.Policy("tenant-blue", "q", "tenant: red, user: '*', namespace: blue-x, clusterRole: edit")
	check(t, world(t, append(shares, editing, team("red", "readOnly: true"))...), []scenario{
		{"pia@acme", "list secrets in blue-x", allow, ""}, {"pia@acme", "create pods in blue-x", deny, ""},
	})
	check(t, world(t, append(shares, team("red", "suspended: true"))...), []scenario{
		{"pia@acme", "list pods in blue-x", deny, ""},
	})
}
