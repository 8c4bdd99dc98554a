package rbac_test

import (
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/auth/rbac/validation"
	"pgregory.net/rapid"

	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/rbac"
)

func TestRules(t *testing.T) {
	rules := rbac.Rules{
		{Verbs: []string{"get"}, APIGroups: []string{""}, Resources: []string{"pods", "services/*"}},
		{Verbs: []string{"*"}, APIGroups: []string{"*"}, Resources: []string{"*/scale"}},
		{
			Verbs: []string{"get", "list"}, APIGroups: []string{""}, Resources: []string{"secrets"},
			ResourceNames: []string{"tls", "*"},
		},
		{Verbs: []string{"get"}, NonResourceURLs: []string{"/metrics", "/logs/*"}},
	}
	for request, want := range map[string]bool{
		"get pods p": true, "get pods/log p": false, "list pods": false, "get pods.apps p": false,
		"get services/proxy s":            false,
		"update deployments.apps/scale d": true, "update deployments.apps d": false,
		"get secrets tls": true, "get secrets other": false, "list secrets": false,
		"get /metrics": true, "get /metrics/slis": false, "get /logs/a": true, "get /logs": false,
		"post /metrics": false,
	} {
		if got := rules.Allow(testworld.Request("bob", request)); got != want {
			t.Errorf("%s: got %v, want %v", request, got, want)
		}
	}
}

func TestReplacedBindingForgetsItsSubjects(t *testing.T) {
	meta, role := &metav1.ObjectMeta{Namespace: "web", Name: "b"}, rbacv1.RoleRef{Kind: "ClusterRole", Name: "view"}
	first := rbac.Index{}.WithBinding(meta, role, []rbacv1.Subject{
		{Kind: "User", Name: "bob"}, {Kind: "ServiceAccount", Name: "ci"},
	})
	second := first.WithBinding(meta, role, []rbacv1.Subject{{Kind: "Group", Name: "devs"}})
	bound := func(index rbac.Index) (who []string) {
		for _, user := range []string{"bob", "system:serviceaccount:web:ci", "dana devs", "devs bob"} {
			for range index.Bound("web", testworld.User(user)) {
				who = append(who, user)
			}
		}
		return who
	}
	for _, c := range []struct{ got, want []string }{
		{bound(first), []string{"bob", "system:serviceaccount:web:ci"}},
		{bound(second), []string{"dana devs"}},
		{bound(second.WithoutBinding("web", "b")), nil},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestIncludeAgreesWithKubernetes(t *testing.T) {
	some := func(least int, values ...string) *rapid.Generator[[]string] {
		return rapid.SliceOfN(rapid.SampledFrom(values), least, 2)
	}
	rule := rapid.Custom(func(t *rapid.T) rbacv1.PolicyRule {
		verbs := some(1, "get", "list", "*").Draw(t, "verbs")
		if rapid.IntRange(0, 5).Draw(t, "kind") == 5 {
			return rbacv1.PolicyRule{Verbs: verbs, NonResourceURLs: some(1, "/a", "/a/b", "/a*", "*").Draw(t, "paths")}
		}
		return rbacv1.PolicyRule{
			Verbs: verbs, APIGroups: some(1, "", "apps", "*").Draw(t, "groups"),
			ResourceNames: some(0, "", "x", "*").Draw(t, "names"),
			Resources:     some(1, "pods", "pods/log", "pods/*", "*/log", "*").Draw(t, "resources"),
		}
	})
	testworld.Check(t, 2000, func(t *rapid.T) {
		held, given := rbac.Rules(rapid.SliceOfN(rule, 1, 6).Draw(t, "held")), rbac.Rules{rule.Draw(t, "given")}
		missing := slices.DeleteFunc(slices.Collect(given.Rights()), held.Include)
		if _, want := validation.Covers(held, given); len(missing) != len(want) {
			t.Errorf("missing %v, want %v", missing, want)
		}
	})
}
