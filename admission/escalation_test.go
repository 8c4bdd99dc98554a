package admission_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const (
	rbacGroup = "rbac.authorization.k8s.io"
	notHeld   = "which you do not hold there"

	// ed edits acme-web, wanda all of acme, and hal only its home.
	ed, wanda, hal = "ed@acme", "wanda@acme", "hal@acme"
)

var rule = testworld.Rule

func escalationWorld(t *testing.T) *testworld.World {
	t.Helper()
	binding := testworld.Binding
	return testworld.New(t, tenancy.Options{},
		binding("acme-web", "ClusterRole/edit", "User/ed"), binding("tenant-acme", "ClusterRole/edit", "User/wanda"),
		strings.Replace(binding("tenant-acme", "ClusterRole/cluster-admin", "User/hal"), "metadata: {",
			"metadata: {annotations: {tenantgate.io/scope: namespace}, ", 1),
		testworld.ClusterRole("binder",
			"{verbs: [bind], apiGroups: ["+rbacGroup+"], resources: [clusterroles], resourceNames: [edit]}",
			rule("escalate", rbacGroup, "roles")),
		binding("acme-web", "ClusterRole/binder", "User/bea"), binding("acme-web", "ClusterRole/view", "User/addon"),
		testworld.ClusterRole("local, annotations: {tenantgate.io/scope: system}", rule("*", "*", "*")),
		binding("", "ClusterRole/local", "User/sid"),
		testworld.Policy("tenant-acme", "p",
			"tenant: globex, user: greg, namespace: '*', resource: '*', readonly: true",
			"tenant: globex, user: guest, namespace: '*', apiGroup: '*', resource: '*'"))
}

func bindingTo(role, subjects string, annotations ...string) string {
	kind, name, _ := strings.Cut(role, "/")
	return fmt.Sprintf("{metadata: {name: b, annotations: {%s}}, roleRef: {kind: %s, name: %s}, subjects: [%s]}",
		strings.Join(annotations, ""), kind, name, subjects)
}

func TestBindingEscalation(t *testing.T) {
	const (
		create, update = "CREATE rolebindings." + rbacGroup + " in ", "UPDATE rolebindings." + rbacGroup + " in "
		u, uv, local   = "{kind: User, name: u}", "{kind: User, name: u}, {kind: User, " +
			"name: v}", "tenantgate.io/scope: namespace"
		keystone = "kim@acme provider=keystone keystone-user=u1"
	)
	view := bindingTo("ClusterRole/view", u)
	edit := bindingTo("ClusterRole/edit", u)
	all := bindingTo("ClusterRole/cluster-admin", u)
	w := escalationWorld(t)
	w.Roles = map[string][]string{"u1 project:p-web": {"member"}}
	w.UnseenRoles = map[string]rbac.Rules{
		"acme-web/fresh": {{Verbs: []string{"get"}, APIGroups: []string{""}, Resources: []string{"pods"}}},
	}
	check(t, w, []scenario{
		{ed, create + "acme-web", "", edit, ""},
		{ed, create + "acme-web", "", all, `"* *.*" in namespace acme-web, ` + notHeld},
		{ed, create + "acme-data", "", view, notHeld},
		{ed, create + "acme-web", "", bindingTo("Role/fresh", u), ""},
		{ed, create + "acme-web", "", bindingTo("Role/later", u), "does not exist"},
		{ed, update + "acme-web", bindingTo("ClusterRole/cluster-admin", uv), all, ""},
		{ed, update + "acme-web", all, bindingTo("ClusterRole/cluster-admin", uv), notHeld},
		{"bea@acme", create + "acme-web", "", edit, ""},
		{"bea@acme", create + "acme-web", "", view, notHeld},
		{keystone, create + "acme-web", "", edit, ""},
		{keystone, create + "acme-data", "", view, notHeld},
		{"greg@globex", create + "acme-web", "", view, ""},
		{"dora@acme", create + "acme-data", "", all, ""},
		{alice + " delegated=true", create + "acme-web", "", view, notHeld},

		{alice, create + "tenant-acme", "", all, ""},
		{wanda, create + "tenant-acme", "", edit, ""},
		{hal, create + "tenant-acme", "", view, "in all namespaces of tenant acme"},
		{hal, create + "tenant-acme", "", bindingTo("ClusterRole/view", u, local), ""},
		{hal, update + "tenant-acme", bindingTo("ClusterRole/view", u, local), view, notHeld},

		{"addon@system", create + "acme-web", "", view, ""},
		{"addon@system", create + "acme-web", "", edit, notHeld},
		{"sid@system", create + "acme-web", "", view, notHeld},
		{"root system:masters", create + "acme-web", "", all, ""},
	})
	w.LookupErr = errors.New("down")
	check(t, w, []scenario{
		{keystone, create + "acme-web", "", view, "try again"},
		{ed, create + "acme-web", "", bindingTo("Role/fresh", u), "try again"},
	})
}

func TestRoleEscalation(t *testing.T) {
	const create, update = "CREATE roles." + rbacGroup + " in ", "UPDATE roles." + rbacGroup + " in "
	role := func(rules ...string) string {
		return "{metadata: {name: r}, rules: [" + strings.Join(rules, ",") + "]}"
	}
	pods, jobs := rule("get", "", "pods"), rule("get", "batch", "jobs")
	thousand := strings.Repeat("get,", 999) + "get"
	check(t, escalationWorld(t), []scenario{
		{ed, create + "acme-web", "", role(pods), ""},
		{ed, create + "acme-web", "", role(pods, jobs), `"get jobs.batch"`},
		{ed, create + "acme-web", "", role(rule("create", "", "pods/exec")), notHeld},
		{ed, update + "acme-web", role(jobs), role(jobs, pods), ""},
		{ed, update + "acme-web", role(jobs), role(rule("get,list", "batch", "jobs")), `"list jobs.batch"`},
		{
			ed, create + "acme-web", "",
			role(rule(thousand, strings.Repeat(",", 999), strings.ReplaceAll(thousand, "get", "pods"))), "too much",
		},
		{"bea@acme", create + "acme-web", "", role(jobs), ""},
		{hal, create + "tenant-acme", "", role(pods), notHeld},
		{"greg@globex", create + "acme-web", "", role(rule("get", "", "pods/log")), ""},
		{"greg@globex", create + "acme-web", "", role(rule("get", "", "pods/exec")), notHeld},
		{"greg@globex", create + "acme-web", "", role(rule("get", "", "*")), notHeld},
	})
}

func TestPolicyEscalation(t *testing.T) {
	const create, update = "CREATE accesspolicies.tenantgate.io in ", "UPDATE accesspolicies.tenantgate.io in "
	policy := func(line string, more ...string) string {
		return withSpec("p2", "{rules: [{tenant: globex, user: '*', "+line+"}], "+strings.Join(more, "")+"}")
	}
	const web, everywhere = "namespace: acme-web, resource: ", "namespace: '*', resource: "
	soon, later := "expires: '2090-01-01T00:00:00Z'", "expires: '2091-01-01T00:00:00Z'"
	check(t, escalationWorld(t), []scenario{
		{alice, create + "tenant-acme", "", policy(everywhere + "'*'"), ""},
		{ed, create + "tenant-acme", "", policy(web + "configmaps"), ""},
		{ed, create + "tenant-acme", "", policy(everywhere + "configmaps"), notHeld},
		{ed, create + "tenant-acme", "", policy("namespace: acme-later, resource: configmaps"), notHeld},
		{ed, create + "tenant-acme", "", policy(web + "pods"), "pods/attach"},
		{ed, create + "tenant-acme", "", policy(web + "pods, readonly: true"), "get pods/log"},
		{wanda, create + "tenant-acme", "", policy(everywhere + "secrets"), ""},
		{"guest@globex", create + "tenant-acme", "", policy(web + "configmaps"), notHeld},
		{hal, create + "tenant-acme", "", policy(everywhere + "secrets"), notHeld},
		{hal, update + "tenant-acme", policy(web+"secrets", later), policy(web+"secrets", soon), ""},
		{hal, update + "tenant-acme", policy(web+"secrets", soon), policy(web+"secrets", later), notHeld},
		{hal, update + "tenant-acme", policy(web+"secrets", soon), policy(web + "secrets"), notHeld},
		{ops, create + "tenantgate-system", "", policy("space: '*', " + everywhere + "secrets"), ""},
		{
			"sid@system", create + "tenantgate-system", "", policy("space: '*', " + everywhere + "secrets"),
			"across the cluster",
		},
		{"sid@system", create + "tenantgate-system", "", policy("nonResourcePath: '*'"), "across the cluster"},

		{alice, create + "acme-web", "", policy(web + "pods"), `belongs in a home, such as "tenant-acme"`},
		{alice, create + "tenant-acme", "", policy(web + "pods/log"), "covers its subresources"},
		{alice, create + "tenant-acme", "", policy(web + "pods, group: devs"), "means everybody"},
		{alice, create + "tenant-acme", "", policy(web+"pods", "expires: tomorrow"), "spec.expires"},
	})
}

func TestOwnerEscalation(t *testing.T) {
	const update, self = "UPDATE namespaces", `OWNERS: '[{"kind":"User","name":"ed"}]'`
	check(t, escalationWorld(t), []scenario{
		{ed, update, object("acme-web", ofAcme), object("acme-web", ofAcme, self), "can change its owners"},
		{
			ed, update, object("acme-web", ofAcme, self), object("acme-web", ofAcme, "OWNERS: '[]'"),
			"would have no owner",
		},
		{alice, update, object("acme-web", ofAcme), object("acme-web", ofAcme, self), ""},
		{ops, update, object("acme-web", ofAcme), object("acme-web", ofAcme, self), ""},
		{"addon@system", update, object("acme-web", ofAcme), object("acme-web", ofAcme, self), "can change its owners"},
		{"guest@globex", update, object("acme-web", ofAcme), object("acme-web", ofAcme, self), "can change its owners"},
		{
			"sid@system", "UPDATE tenants.tenantgate.io", withSpec("acme", "{}"),
			withSpec("acme", "{owners: [{kind: User, name: sid, tenant: system}]}"), "adding an owner",
		},
		{
			ops, "UPDATE tenants.tenantgate.io", withSpec("acme", "{}"),
			withSpec("acme", "{owners: [{kind: User, name: sid, tenant: system}]}"), "",
		},
	})
}

func TestBindingThatHasNoEffectGetsAWarning(t *testing.T) {
	gate := admitter(world(t))
	for subject, want := range map[string]bool{
		"{kind: ServiceAccount, name: ci, namespace: globex-web}":   true,
		"{kind: ServiceAccount, name: ci, namespace: globex-none}":  true,
		"{kind: User, name: 'system:serviceaccount:globex-web:ci'}": true,
		"{kind: Group, name: 'system:serviceaccounts:globex-web'}":  true,
		"{kind: ServiceAccount, name: ci}":                          false,
		"{kind: ServiceAccount, name: ci, namespace: acme-data}":    false,
		"{kind: ServiceAccount, name: ci, namespace: acme-later}":   false,
		"{kind: ServiceAccount, name: ci, namespace: monitoring}":   false,
	} {
		review := scenario{
			who: alice, request: "CREATE rolebindings." + rbacGroup + " in acme-web",
			new: bindingTo("ClusterRole/view", subject),
		}.review(t)
		if response, _ := gate.Validate(t.Context(), review); !response.Allowed ||
			strings.Contains(fmt.Sprint(response.Warnings), "has no effect") != want {
			t.Errorf("%s: got %+v", subject, response)
		}
	}
}
