package admission_test

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func TestNothingIsAdmittedWhereTheRulesAreUnknown(t *testing.T) {
	w, x := world(t), object("x", "")
	w.Put(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "acme-web"}}) // world.yaml has it too
	w.Put(&v1alpha1.Tenant{ObjectMeta: metav1.ObjectMeta{Name: "globex"}})
	check(t, w, []scenario{
		{controller, "CREATE pods in left-over", "", x, `belongs to tenant "gone", which does not exist`},
		{controller, "CREATE services in left-over", "", x, "does not exist"},
		{controller, "UPDATE endpoints in left-over", x, object("x", "a: b"), ""},
		{controller, "DELETE pods in left-over", x, "", ""},
		{controller, "CREATE pods in acme-web", "", x, "is misconfigured"},
		{controller, "CREATE pods in globex-web", "", x, `tenant "globex"`},
		{ops, "CREATE namespaces", "", object("globex-new", "T: globex"), `tenant "globex"`},
		{controller, "CREATE pods in acme-data", "", x, ""},
	})
}

func TestTenantsRegoOutlastsItsHome(t *testing.T) {
	w := labsWorld(t, "", "{apiVersion: v1, kind: Namespace, metadata: {name: tenant-labs}}")
	w.Put(&v1alpha1.RegoPolicy{
		ObjectMeta: metav1.ObjectMeta{Namespace: "tenant-labs", Name: "closed"},
		Spec:       v1alpha1.RegoPolicySpec{Modules: []string{"package p\n" + `deny contains "not today"`}},
	})
	check(t, w, []scenario{{lee, "CREATE secrets in labs-x", "", object("x", ""), "not today"}})
}

func TestPodSecurityDoesNotWaitForItsLabel(t *testing.T) {
	namespace := func(name, labels string) string {
		return shorthand.Replace("{apiVersion: v1, kind: Namespace, metadata: {name: " + name + ", labels: {" + labels +
			"}}}")
	}
	w := labsWorld(t, "", namespace("labs-done", "T: labs, PSS: baseline"),
		namespace("labs-loose", "T: labs, PSS: privileged"),
		namespace("labs-pinned", "T: labs, PSS: baseline, PSS-version: v1.0"))
	hostPID := withSpec("x", "{hostPID: true, containers: [{name: c}]}")
	debugger := withSpec("x", "{ephemeralContainers: [{name: d, securityContext: {privileged: true}}]}")
	check(t, w, []scenario{
		{controller, newPod, "", hostPID, `violates PodSecurity "baseline:latest"`},
		{controller, "CREATE pods in labs-loose", "", hostPID, "hostPID=true"},
		{controller, "CREATE pods in labs-pinned", "", hostPID, "hostPID=true"},
		{lee, "UPDATE pods/ephemeralcontainers in labs-x", withSpec("x", "{}"), debugger, "privileged"},
		{controller, newPod, "", pod("x", 1), ""},
		{controller, "CREATE pods in labs-done", "", hostPID, ""}, // the API server refuses it
	})
}

func TestLabelsThatPolicySelectsBy(t *testing.T) {
	const update, byDora = "UPDATE namespaces", `OWNERS: '[{"kind":"User","name":"dora"}]'`
	w := testworld.New(t, tenancy.Options{},
		testworld.Rego("tenant-acme", "prod", "match: {namespaceSelector: {matchLabels: {stage: prod}}}",
			"deny := false"))
	data := func(labels string) string { return object("acme-data", ofAcme+labels, byDora) }
	check(t, w, []scenario{
		{"dora@acme", update, data(", stage: prod"), data(""), `only an owner of tenant "acme"`},
		{"dora@acme", update, data(", stage: prod"), data(", stage: prod, team: a"), ""},
		{alice, update, data(", stage: prod"), data(""), ""},
	})
	w.SetUnreadable(&v1alpha1.RoleTemplate{}, errors.New("down"))
	check(t, w, []scenario{
		{alice, update, data(""), data(", team: a"), "cannot read which labels"},
		{alice, "CREATE namespaces", "", object("acme-new", ofAcme), ""},
	})
}
