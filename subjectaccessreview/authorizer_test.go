package subjectaccessreview_test

import (
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/subjectaccessreview"
)

const (
	allow     = authorizer.DecisionAllow
	deny      = authorizer.DecisionDeny
	noOpinion = authorizer.DecisionNoOpinion

	alice = "alice@acme"
	sre   = "sam@globex sre"
)

type scenario struct {
	who, request string
	want         authorizer.Decision
	wantReason   string
}

func check(t *testing.T, source tenancy.Source, scenarios []scenario) {
	t.Helper()
	for _, s := range scenarios {
		got, reason, _ := subjectaccessreview.New(source).Authorize(t.Context(), testworld.Request(s.who, s.request))
		if got != s.want || reason == "" || !strings.Contains(reason, s.wantReason) {
			t.Errorf("%s: %s: got %v %q, want %v %q", s.who, s.request, got, reason, s.want, s.wantReason)
		}
	}
}

func world(t *testing.T, more ...string) *testworld.World {
	t.Helper()
	return testworld.New(t, tenancy.Options{ExemptNamespaces: []string{"acme-agent"}}, more...)
}

func TestPublic(t *testing.T) {
	const anybody = "system:anonymous"
	check(t, world(t), []scenario{
		{anybody, "get /version/", noOpinion, "public"},
		{anybody, "get /openapi/v3/apis/apps/v1", noOpinion, "public"},
		{anybody, "get /.well-known/openid-configuration", noOpinion, "public"},
		{anybody, "get configmaps cluster-info in kube-public", noOpinion, "public"},
		{"pat@paused", "create selfsubjectreviews.authentication.k8s.io", noOpinion, "public"},
		{alice, "list storageclasses.storage.k8s.io", noOpinion, "public"},
		{alice, "list deviceclasses.resource.k8s.io", noOpinion, "public"},
		{alice, "list volumeattributesclasses.storage.k8s.io", noOpinion, "public"},
		{alice, "list gatewayclasses.gateway.networking.k8s.io", noOpinion, "public"},
		{alice, "get clusterroles.rbac.authorization.k8s.io edit", noOpinion, "public"},

		{anybody, "get /metrics", deny, "no tenant"},
		{alice, "get /apis/../metrics", deny, ""},
		{alice, "get /apiserver", deny, ""},
		{alice, "get /readyz/etcd", deny, ""},
		{alice, "post /api", deny, ""},
		{alice, "list configmaps in kube-public", deny, ""},
		{alice, "update configmaps cluster-info in kube-public", deny, ""},
		{alice, "delete storageclasses.storage.k8s.io fast", deny, ""},
		{alice, "get clusterroles.rbac.authorization.k8s.io cluster-admin", deny, ""},
		{alice, "create subjectaccessreviews.authorization.k8s.io", deny, ""},
	})
}

func TestInactiveTenants(t *testing.T) {
	w := world(t)
	w.Put(&v1alpha1.Tenant{ObjectMeta: metav1.ObjectMeta{Name: "leaving", DeletionTimestamp: &metav1.Time{}}})
	w.Put(&v1alpha1.Tenant{
		ObjectMeta: metav1.ObjectMeta{Name: "broken"}, Spec: v1alpha1.TenantSpec{PodSecurity: "lax"},
	})
	check(t, w, []scenario{
		{"pat@paused", "list pods in paused-web", deny, "suspended"},
		{sre, "list pods in paused-web", deny, "suspended"},
		{sre, "get tenants.tenantgate.io paused", deny, ""},
		{"lee@leaving", "get tenants.tenantgate.io leaving", deny, "being deleted"},
		{"bea@broken", "get tenants.tenantgate.io broken", deny, "misconfigured"},
		{"ops@system", "list pods in paused-web", allow, ""},
	})
}

func TestSystemCallers(t *testing.T) {
	check(
		t, world(t, testworld.Binding("monitoring", "ClusterRole/view", "User/aud"),
			testworld.Binding("acme-web", "ClusterRole/view", "User/aud"),
			testworld.Binding("tenantgate-system", "ClusterRole/edit", "User/aud")), []scenario{
			{"ops@system", "list secrets", allow, `ClusterRoleBinding "operators"`},
			{"ops@system", "get /metrics", allow, ""},
			{"ops@system", "list pods in left-over", allow, ""},
			{"aud@system", "list pods in monitoring", allow, ""},
			{"aud@system", "list pods in acme-web", noOpinion, ""}, // that binding names acme's aud
			{"aud@system", "list secrets in monitoring", noOpinion, ""},
			{"ops@acme", "list secrets in acme-web", noOpinion, ""}, // and that one the system's ops
			{"ops@acme", "list secrets in monitoring", deny, ""},
		})
}

func TestNeverForTenants(t *testing.T) {
	check(t, world(t), []scenario{
		{alice, "get nodes/proxy n1 in acme-web", deny, "nodes"},
		{alice, "create daemonsets.apps in acme-web", deny, "DaemonSets"},
		{alice, "delete daemonsets.apps old in acme-web", allow, ""},
		{alice, "create pods/binding p in acme-web", deny, "bind pods"},
		{alice, "create bindings in acme-web", deny, "bind pods"},
		{alice, "update namespaces/finalize acme-web", deny, "subresources"},
		{alice, "get namespaces/status acme-web", allow, ""},
		{alice, "patch services/status s in acme-web", deny, "status"},
		{alice, "update ingresses.networking.k8s.io/status i in acme-web", deny, "status"},
		{alice, "create endpoints in acme-web", deny, "Endpoints"},
		{alice, "patch endpointslices.discovery.k8s.io e in acme-web", deny, "Endpoints"},
		{"lena@acme-labs", "create endpoints in acme-labs-x", allow, ""},
		{sre, "create endpoints in acme-labs-x", allow, ""},
		{"lena@acme-labs", "create endpoints in acme-web", deny, "is not in tenant"},
		{alice, "create csistoragecapacities.storage.k8s.io in acme-web", deny, "scheduler"},
		{alice, "create localsubjectaccessreviews.authorization.k8s.io in acme-web", deny, "other users"},
		{alice, "impersonate serviceaccounts ci in acme-web", allow, ""},
		{alice, "impersonate:serviceaccount serviceaccounts.authentication.k8s.io ci in acme-web", allow, ""},
		{alice, "impersonate serviceaccounts ci in acme-new", deny, "impersonate"},
		{alice, "impersonate users bob in acme-web", deny, "impersonate"},
		{alice, "impersonate-on:user-info:list pods in acme-web", deny, "impersonate"},
		{sre, "impersonate serviceaccounts ci in acme-labs-x", deny, "impersonate"},
	})
}

func TestTenantLevel(t *testing.T) {
	check(
		t, world(t, testworld.Binding("tenant-acme", "ClusterRole/cluster-admin", "User/wide"),
			testworld.Binding("acme-web", "ClusterRole/cluster-admin", "User/narrow")), []scenario{
			{"nina@acme", "get tenants.tenantgate.io acme in default", allow, ""},
			{"nina@acme", "list tenants.tenantgate.io", deny, "kubectl get tenant acme"},
			{"wide@acme", "patch tenants.tenantgate.io acme", deny, "only an owner"},
			{"dora@acme", "patch tenants.tenantgate.io acme", deny, "only an owner"},
			{alice, "patch tenants.tenantgate.io acme", allow, ""},
			{alice, "patch tenants.tenantgate.io/status acme", deny, ""},
			{alice, "delete tenants.tenantgate.io acme", deny, ""},
			{alice, "get tenants.tenantgate.io globex", deny, ""},
			{alice, "get identityproviders.tenantgate.io keystone in acme-web", deny, ""},
			{sre, "update tenants.tenantgate.io acme-labs", allow, ""},

			{"wide@acme", "create namespaces in default", allow, ""},
			{"narrow@acme", "create namespaces in acme-web", deny, "needs an owner"},
			{sre, "create namespaces", allow, ""},
			{alice, "deletecollection namespaces", deny, ""},
			{alice, "watch namespaces acme-web", allow, ""},
			{alice, "list namespaces globex-web", deny, ""},
		})
}

func TestListingNamespaces(t *testing.T) {
	gate := subjectaccessreview.New(world(t))
	for selector, want := range map[string]authorizer.Decision{
		"K=globex": allow, "K==globex,team=web": allow, "K in (globex,acme-labs)": allow,
		"": deny, "K": deny, "K=": deny, "K!=acme": deny, "K notin (acme)": deny, "K in (globex,acme)": deny,
		"K=paused": deny, "tenant=globex": deny,
	} {
		request := testworld.Request(sre, "list namespaces")
		request.LabelSelectorRequirements, request.LabelSelectorParsingErr = labels.ParseToRequirements(
			strings.ReplaceAll(selector, "K", v1alpha1.TenantKey))
		if got, _, _ := gate.Authorize(t.Context(), request); got != want || request.LabelSelectorParsingErr != nil {
			t.Errorf("selector %q: got %v, want %v", selector, got, want)
		}
	}
}

func TestOwnAndOtherSpaces(t *testing.T) {
	local := strings.Replace(testworld.Binding("tenant-acme", "ClusterRole/view", "User/local"), "metadata: {",
		"metadata: {annotations: {tenantgate.io/scope: namespace}, ", 1)
	const homeRole = "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: keys, " +
		"namespace: tenant-acme}, rules: [{apiGroups: [''], resources: [secrets], verbs: [get]}]}"
	check(
		t, world(t, local, homeRole, testworld.Binding("tenant-acme", "Role/keys", "Group/devs"),
			testworld.Binding("acme-web", "Role/keys", "User/rob"),
			testworld.Binding("globex-web", "ClusterRole/edit", "User/system:serviceaccount:acme-web:ci")), []scenario{
			{"bob@acme devs", "get secrets s in acme-data", allow, `RoleBinding "tenant-acme/keys-devs"`},
			{"bob@globex devs", "get secrets s in acme-data", deny, ""},
			{"devs@acme", "get secrets s in acme-data", noOpinion, "ask an owner"},
			{"rob@acme", "get secrets s in acme-web", noOpinion, ""},
			{"local@acme", "list pods in tenant-acme", allow, ""},
			{"local@acme", "list pods in acme-web", noOpinion, ""},
			{"dora@acme", "delete namespaces acme-data", allow, `ownership of Namespace "acme-data"`},
			{"dora@acme", "list pods in acme-web", noOpinion, ""},
			{"dora@globex", "list pods in acme-data", deny, ""},
			{"system:serviceaccount:acme-web:ci", "list pods in globex-web", deny, ""},
			{"alice@globex", "list pods in acme-web", deny, ""},
			{sre, "list pods in acme-labs-x", allow, ""},
			{"sam@acme sre", "list pods in acme-labs-x", deny, ""},
			{alice, "list persistentvolumes in acme-web", deny, ""},
			{alice, "list pods in left-over", deny, ""},

			{alice, "get secrets s in acme-new", allow, ""},
			{alice, "get secrets s in acme", allow, ""},
			{"nina@acme", "get secrets s in acme-typo", noOpinion, "does not exist"},
			{alice, "watch secrets in acme-new", deny, ""},
			{alice, "get secrets s in acme-labs-new", deny, ""},
			{alice, "get secrets s in acme-agent", deny, ""},
			{alice, "get secrets s in acme-Bad_Name", deny, ""},
			{sre, "get secrets s in acme-labs-new", allow, ""},
		})
}

func TestKeystoneRoles(t *testing.T) {
	holds := func(tenant, scope, roles string) string {
		return "kim@" + tenant + " provider=keystone keystone-scope=" + scope + " keystone-roles=" + roles
	}
	check(t, world(t), []scenario{
		{
			holds("acme", "project:p-web", "member"), "create secrets in acme-web", allow,
			`Keystone project role "member"`,
		},
		{holds("acme", "project:p-web", "reader"), "create secrets in acme-web", noOpinion, ""},
		{holds("acme", "project:p-web", "member"), "list pods in acme-data", noOpinion, ""},
		{holds("acme", "project:p-web", "member"), "list pods in globex-web", deny, ""},
		{holds("acme", "project:", "member"), "list pods in acme-data", noOpinion, ""},
		{holds("acme", "project:p-web", "admin"), "create namespaces", deny, ""},
		{holds("acme", "domain:d-acme", "reader"), "list pods in acme-data", allow, ""},
		{holds("acme", "domain:d-acme", "admin"), "patch tenants.tenantgate.io acme", allow, ""},
		{holds("acme", "domain:d-globex", "admin"), "list pods in acme-web", noOpinion, ""},
		{holds("acme", "system", "member"), "list pods in acme-web", noOpinion, ""},
		{holds("system", "system", "member"), "list pods in kube-system", noOpinion, ""},
		{
			"system:serviceaccount:acme-web:ci provider=keystone keystone-scope=domain:d-acme keystone-roles=admin",
			"list pods in acme-web", noOpinion, "",
		},
	})

	w := world(t, testworld.Ours("Tenant", "system", "{identities: [{provider: cloud, value: default}]}"))
	w.Put(&v1alpha1.IdentityProvider{
		ObjectMeta: metav1.ObjectMeta{Name: "cloud"}, Spec: v1alpha1.IdentityProviderSpec{Keystone: &v1alpha1.Keystone{
			URL: "https://cloud.example.com", Roles: []v1alpha1.KeystoneRole{
				{Role: "admin", Owner: true},
				{Role: "reader", ClusterRole: "view", Scopes: []v1alpha1.KeystoneScope{v1alpha1.SystemScope}},
			},
		}},
	})
	check(t, w, []scenario{
		{"kim@system provider=cloud keystone-scope=system keystone-roles=reader", "list pods", allow, ""},
		{"kim@system provider=cloud keystone-scope=system keystone-roles=admin", "list pods", noOpinion, ""},
		{
			"kim@system provider=cloud keystone-scope=domain:default keystone-roles=admin", "list pods in kube-system",
			noOpinion, "",
		},
		{
			"kim@acme provider=cloud keystone-scope=project:p-web keystone-roles=member", "list pods in acme-web",
			noOpinion, "",
		},
	})
}

func TestLookedUpRoles(t *testing.T) {
	const kim = "kim@acme provider=keystone keystone-user=u1 keystone-domain=d-acme"
	w := world(t, testworld.Binding("acme-data", "ClusterRole/edit", "User/kim"))
	w.Roles = map[string][]string{
		"u1 project:p-web": {"member"}, "u1 domain:d-globex": {"admin"}, "u1 system:": {"admin"},
		"u2 domain:d-acme": {"admin"},
	}
	check(t, w, []scenario{
		{kim, "create secrets in acme-web", allow, "project role"},
		{kim, "list pods in tenant-acme", noOpinion, ""},
		{kim, "list pods in globex-web", deny, ""},
		{kim, "create namespaces", deny, ""},
		{"kim@acme provider=keystone keystone-user=u2", "create namespaces", allow, ""},
		{"kim@acme provider=keystone", "create secrets in acme-web", noOpinion, ""},
		{"kim@system provider=keystone keystone-user=u1", "list pods", noOpinion, ""},
	})
	w.LookupErr = errors.New("down")
	check(t, w, []scenario{
		{kim, "create secrets in acme-web", noOpinion, "could not be looked up"},
		{kim, "create secrets in acme-data", allow, "RoleBinding"},
		{kim + " keystone-scope=project:p-web keystone-roles=reader", "list pods in acme-web", allow, ""},
		{kim, "list pods in globex-web", deny, "is not in tenant"},
	})
}

func TestDelegatedTokenKeepsToItsRoles(t *testing.T) {
	const delegated = " provider=keystone delegated=true keystone-scope=project:p-web keystone-roles=reader"
	check(t, world(t), []scenario{
		{alice + delegated, "list pods in acme-web", allow, "reader"},
		{alice + delegated, "delete pods p in acme-web", deny, "only its own Keystone roles"},
		{alice + delegated, "create namespaces", deny, ""},
		{alice + delegated, "patch tenants.tenantgate.io acme", deny, ""},
		{sre + delegated, "list pods in acme-labs-x", deny, ""},
		{"ops@system" + delegated, "list pods", deny, ""},
	})
}

func TestWritesThatNeedAdmission(t *testing.T) {
	w := world(t)
	w.SetAdmission(false)
	check(t, w, []scenario{
		{alice, "create namespaces", deny, "admission"},
		{alice, "patch namespaces acme-web", deny, "admission"},
		{"nina@acme", "update namespaces acme-web", deny, "admission"},
		{alice, "delete namespaces acme-web", deny, "admission"},
		{alice, "patch tenants.tenantgate.io acme", deny, "admission"},
		{alice, "get namespaces acme-web", allow, ""},
		{"ops@system", "patch namespaces acme-web", allow, ""},
	})
}

func TestLookups(t *testing.T) {
	w := world(t)
	for name, tenant := range map[string]string{"adopted": "acme", "acme-taken": "globex"} {
		w.Unseen[name] = &corev1.Namespace{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1alpha1.TenantKey: tenant}},
		}
	}
	check(t, w, []scenario{
		{alice, "watch pods in adopted", allow, ""},
		{alice, "get pods p in acme-taken", deny, ""},
		{"system:serviceaccount:adopted:ci", "get tenants.tenantgate.io acme", allow, ""},
	})
	w.LookupErr = errors.New("down")
	check(t, w, []scenario{
		{alice, "get pods p in acme-new", deny, "try again"},
		{alice, "get pods p in acme-web", allow, ""},
		{"system:serviceaccount:adopted:ci", "get tenants.tenantgate.io acme", deny, "try again"},
	})
	w.NotLoaded = tenancy.ErrNotLoaded
	check(t, w, []scenario{
		{alice, "get pods p in acme-web", deny, "try again"}, {"ops@system", "list pods", deny, "try again"},
	})
}

func TestRefusalsTellNothingAboutOthers(t *testing.T) {
	w := world(t)
	gate := subjectaccessreview.New(w)
	for _, w.LookupErr = range []error{nil, errors.New("budget spent")} {
		for _, request := range []string{
			"get pods p in X", "get namespaces X", "create endpoints in X", "impersonate serviceaccounts ci in X",
		} {
			reasons := map[string]bool{}
			for _, namespace := range []string{
				"acme-web", "acme-none", "acme-labs-x", "paused-web", "paused-none", "left-over", "monitoring",
				"nowhere",
			} {
				decision, reason, _ := gate.Authorize(t.Context(),
					testworld.Request("alice@globex", strings.ReplaceAll(request, "X", namespace)))
				if reasons[strings.ReplaceAll(reason, namespace, "X")] = true; decision != deny {
					t.Errorf("%s with X=%s: got %v", request, namespace, decision)
				}
			}
			if len(reasons) != 1 {
				t.Errorf("%s is refused in different words: %v", request, reasons)
			}
		}
	}
}
