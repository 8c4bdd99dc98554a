package subjectaccessreview_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/abac"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

var (
	policy      = testworld.Policy
	binding     = testworld.Binding
	clusterRole = testworld.ClusterRole
	rule        = testworld.Rule
)

const rbacGroup = ".rbac.authorization.k8s.io"

func TestABACFile(t *testing.T) {
	file, err := abac.Parse("f", []byte(`
		{"user": "plain", "readonly": true}
		{"user": "aud", "space": "*", "readonly": true}
		{"user": "wide", "space": "*", "resource": "pods"}
		{"user": "gina", "tenant": "globex", "space": "*", "readonly": true}
		{"user": "bob", "group": "devs", "tenant": "acme", "space": "acme", "namespace": "acme-web"}`))
	if err != nil {
		t.Fatal(err)
	}
	w := world(t)
	w.Put(file)
	check(t, w, []scenario{
		{"plain@system", "get pods/exec p in monitoring", allow, "line 2 of the ABAC file"},
		{"plain@system", "list nodes", allow, ""},
		{"plain@system", "get /metrics", allow, ""},
		{"plain@system", "list pods in acme-web", noOpinion, ""},
		{"plain@system", "list pods", noOpinion, ""},
		{"plain@system", "list namespaces", noOpinion, ""},
		{"plain@acme", "list pods in monitoring", deny, ""},
		{"aud@system", "get pods/exec p in acme-web", noOpinion, ""},
		{"wide@system", "deletecollection pods", allow, ""},
		{"wide@system", "list pods in left-over", allow, ""},

		{"gina@globex", "get pods/log p in acme-web", allow, ""},
		{"gina@globex", "list persistentvolumes", allow, ""},
		{"gina@globex", "get /metrics", allow, ""},
		{"gina@globex", "get pods/exec p in acme-web", deny, "what is shared"},
		{"gina@globex", "list pods", deny, "across all"},
		{"gina@globex", "list widgets.example.com", deny, "across all"},
		{"gina@globex", "list namespaces", deny, ""},
		{"gina@globex", "list nodes", deny, "nodes"},
		{"gina@globex", "list pods in left-over", deny, "is not in tenant"},
		{"gina@globex", "list pods in paused-web", deny, "is not in tenant"},
		{"gina@globex", "watch pods in nowhere", deny, "is not in tenant"},

		{"bob@acme devs", "delete pods p in acme-web", allow, ""},
		{"bob@acme", "delete pods p in acme-web", noOpinion, ""},
		{"bob@acme devs", "delete pods p in acme-data", noOpinion, ""},
		{"bob@acme devs", "create namespaces", deny, ""},
	})
}

func TestAccessPolicies(t *testing.T) {
	const everything = "namespace: '*', apiGroup: '*', resource: '*'"
	check(t, world(t,
		policy("tenant-acme", "share",
			"tenant: globex, group: '*', namespace: acme-web, resource: configmaps, readonly: true",
			"user: nina, "+everything),
		policy("tenant-globex", "grab", "user: greg, space: acme, "+everything, "user: greg, space: '*', "+everything,
			"tenant: acme, user: vic, "+everything),
		policy("tenant-paused", "homeless", "tenant: acme, user: vic, "+everything),
		policy("tenantgate-system", "all", "tenant: acme, user: root, space: globex, "+everything),
	), []scenario{
		{"anyone@globex", "get configmaps c in acme-web", allow, `AccessPolicy "tenant-acme/share", rules[0]`},
		{"system:serviceaccount:globex-web:ci", "list configmaps in acme-web", allow, ""},
		{"anyone@globex", "update configmaps c in acme-web", deny, ""},
		{"anyone@globex", "get configmaps c in acme-data", deny, "is not in tenant"},
		{"anyone@acme-labs", "get configmaps c in acme-web", deny, ""},
		{"nina@acme", "create namespaces", allow, ""},
		{"nina@globex", "list pods in acme-data", deny, ""},
		{"greg@globex", "list pods in globex-web", allow, ""},
		{"greg@globex", "list pods in acme-data", deny, ""},
		{"greg@globex", "list pods in kube-system", deny, ""},
		{"vic@acme", "delete pods p in globex-web", allow, ""},
		{"vic@acme", "create daemonsets.apps in globex-web", deny, ""},
		{"vic@acme", "create namespaces", deny, ""},
		{"vic@acme", "get tenants.tenantgate.io globex", deny, ""},
		{"root@acme", "list pods in globex-web", allow, ""},
		{"root@acme", "list pods in monitoring", deny, ""},
	})
}

func TestSharingExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		share := policy("tenant-acme", "p", "tenant: globex, user: greg, namespace: '*', resource: pods")
		w := world(t, share+"  expires: "+time.Now().Add(time.Hour).Format(time.RFC3339))
		time.Sleep(time.Hour - time.Second)
		check(t, w, []scenario{{"greg@globex", "list pods in acme-web", allow, ""}})
		time.Sleep(time.Second)
		check(t, w, []scenario{{"greg@globex", "list pods in acme-web", deny, "is not in tenant"}})
	})
}

func labs(spec string) []string {
	return []string{
		testworld.Ours("Tenant", "labs, labels: {tier: free}", spec),
		"{apiVersion: v1, kind: Namespace, metadata: {name: labs-x, labels: {tenantgate.io/tenant: labs}}}",
	}
}

func TestScopes(t *testing.T) {
	scoped := func(name, scope string) string {
		return clusterRole(name+", annotations: {tenantgate.io/scope: '"+scope+"'}", rule("*", "", "*"),
			"{verbs: [get], nonResourceURLs: [/metrics]}")
	}
	w := world(
		t, append(labs("{}"), scoped("free", "tier=free"), scoped("paid", "tier!=free"), scoped("sys", "system"),
			scoped("all", "cluster"),
			binding("", "ClusterRole/free", "User/fay"), binding("", "ClusterRole/view", "User/fay"),
			binding("", "ClusterRole/paid", "User/pam"),
			binding("", "ClusterRole/sys", "User/sid"), binding("", "ClusterRole/all", "User/al"),
			binding("", "ClusterRole/typo", "User/ty"),
			binding("acme-web", "ClusterRole/sys", "User/ron"))...)
	w.Put(&rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{
			Name: "typo", Annotations: map[string]string{v1alpha1.ScopeAnnotation: "tier in"},
		},
		Rules: []rbacv1.PolicyRule{{Verbs: []string{"*"}, APIGroups: []string{""}, Resources: []string{"*"}}},
	})
	check(t, w, []scenario{
		{"fay@system", "list secrets in labs-x", allow, ""},
		{"fay@system", "get namespaces labs-new", allow, ""},
		{"fay@system", "list secrets in acme-web", deny, `ClusterRole "free" does not reach here`},
		{"fay@system", "list pods in acme-web", allow, "view"},
		{"fay@system", "list jobs.batch in acme-web", noOpinion, ""},
		{"fay@system", "list secrets", deny, ""},
		{"fay@system", "list nodes", deny, ""},
		{"pam@system", "list secrets in acme-web", allow, ""},
		{"pam@system", "list secrets in kube-system", deny, ""},
		{"pam@system", "list secrets in left-over", deny, ""},
		{"sid@system", "list secrets in kube-system", allow, ""},
		{"sid@system", "list nodes", allow, ""},
		{"sid@system", "get /metrics", allow, ""},
		{"sid@system", "get namespaces new", allow, ""},
		{"sid@system", "watch secrets in new", deny, ""},
		{"sid@system", "get secrets s in tenant-labs", deny, ""},
		{"sid@system", "list secrets in acme-web", deny, ""},
		{"sid@system", "list namespaces", deny, ""},
		{"al@system", "list secrets", allow, ""},
		{"ty@system", "list secrets in labs-x", deny, ""},
		{"ron@system", "list secrets in acme-web", deny, ""},
		{"ron@acme", "list secrets in acme-web", allow, ""},
	})
}

func TestCeiling(t *testing.T) {
	w := world(
		t, append(labs("{ceiling: max, owners: [{kind: User, name: lee}, {kind: User, name: alice, tenant: acme}]}"),
			binding("labs-x", "ClusterRole/edit", "User/ed"))...)
	check(t, w, []scenario{
		{"lee@labs", "list pods in labs-x", deny, "does not exist"},
		{"lee@labs", "get tenants.tenantgate.io labs", allow, ""},
	})
	setCeiling := func(resources ...string) {
		w.Put(&rbacv1.ClusterRole{
			ObjectMeta: metav1.ObjectMeta{Name: "max"},
			Rules:      []rbacv1.PolicyRule{{Verbs: []string{"*"}, APIGroups: []string{"*"}, Resources: resources}},
		})
	}
	for _, who := range []string{"lee@labs", "ed@labs", alice} {
		setCeiling("pods", "secrets")
		check(t, w, []scenario{{who, "get secrets s in labs-x", allow, ""}})
		setCeiling("pods")
		check(t, w, []scenario{
			{who, "get secrets s in labs-x", deny, "above the ceiling"}, {who, "list pods in labs-x", allow, ""},
		})
	}
	check(t, w, []scenario{
		{"nobody@labs", "get secrets s in labs-x", deny, "above the ceiling"},
		{"alice@globex", "get secrets s in labs-x", deny, "is not in tenant"},
		{"ops@system", "get secrets s in labs-x", allow, ""},
		{"lee@labs", "bind clusterroles" + rbacGroup + " edit in labs-x", allow, ""},
		{alice, "get secrets s in acme-web", allow, ""},
	})
}

func TestPublishing(t *testing.T) {
	crd := func(name, annotations, scope string) string {
		return "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: " + name +
			", annotations: {" + annotations + "}}, spec: {scope: " + scope + "}}"
	}
	const published = v1alpha1.PublishedAnnotation + ": "
	crds := []string{
		crd("ons.x.io", published+"''", "Namespaced"), crd("offs.x.io", published+"'no'", "Namespaced"),
		crd("bares.x.io", "", "Namespaced"), crd("globals.x.io", published+"'true'", "Cluster"),
	}
	check(t, testworld.New(t, tenancy.Options{PublishedGroups: []string{"aggregated.io"}}, crds...), []scenario{
		{alice, "create ons.x.io in acme-web", allow, ""},
		{alice, "create offs.x.io in acme-web", deny, "not published"},
		{alice, "patch bares.x.io/status b in acme-web", deny, "not published"},
		{alice, "list bares.x.io in acme-web", allow, ""},
		{alice, "create globals.x.io in acme-web", deny, "whole cluster"},
		{alice, "create things.other.io in acme-web", deny, "not published"},
		{alice, "create things.aggregated.io in acme-web", allow, ""},
		{alice, "create accesspolicies.tenantgate.io in tenant-acme", allow, ""},
		{alice, "patch accesspolicies.tenantgate.io/status p in tenant-acme", deny, "status"},
		{"ops@system", "create bares.x.io in acme-web", allow, ""},
	})
	check(t, testworld.New(t, tenancy.Options{PublishAll: true}, crds...), []scenario{
		{alice, "create bares.x.io in acme-web", allow, ""},
	})
}

func TestBindAndEscalateAreLeftToAdmission(t *testing.T) {
	const bind, escalate = "bind clusterroles" + rbacGroup + " edit", "escalate roles" + rbacGroup
	w := world(t, clusterRole("binder", rule("create", rbacGroup[1:], "rolebindings")),
		binding("acme-web", "ClusterRole/binder", "User/bob"), binding("", "ClusterRole/binder", "User/addon"),
		clusterRole("writer", rule("update", rbacGroup[1:], "roles,clusterroles")),
		binding("", "ClusterRole/writer", "User/addon"))
	w.Put(&corev1.Namespace{
		ObjectMeta: metav1.ObjectMeta{Name: "kube-public", Labels: map[string]string{v1alpha1.TenantKey: "acme"}},
	})
	check(t, w, []scenario{
		{"bob@acme", bind + " in acme-web", allow, "admission checks"},
		{"bob@acme", escalate + " in acme-web", noOpinion, ""},
		{"bob@acme", bind + " in acme-data", noOpinion, ""},
		{"bob@acme", bind, deny, ""},
		{"addon@system", bind + " in acme-web", allow, ""},
		{"addon@system", escalate + " in acme-web", allow, ""},
		{"addon@system", bind + " in kube-system", noOpinion, ""},
		{"addon@system", bind + " in kube-public", noOpinion, ""},
		{"addon@system", bind + " in left-over", noOpinion, ""},
		{"addon@system", bind + " in acme-new", noOpinion, ""},
		{"addon@system", strings.Replace(escalate, "roles", "clusterroles", 1) + " in acme-web", noOpinion, ""},
	})
	w.SetAdmission(false)
	check(t, w, []scenario{
		{"bob@acme", bind + " in acme-web", deny, "admission"},
		{"addon@system", bind + " in acme-web", noOpinion, ""},
		{alice, "create rolebindings" + rbacGroup + " in acme-web", allow, ""},
		{alice, "create rolebindings" + rbacGroup + " in tenant-acme", deny, "admission"},
		{alice, "create accesspolicies.tenantgate.io in tenant-acme", deny, "admission"},
	})
}
