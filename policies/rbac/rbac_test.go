package rbac_test

import (
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/rbac"
)

func TestRules(t *testing.T) {
	rules := rbac.Rules{
		{Verbs: []string{"get"}, APIGroups: []string{""}, Resources: []string{"pods", "services/*"}},
		{Verbs: []string{"*"}, APIGroups: []string{"*"}, Resources: []string{"*/scale"}},
		{Verbs: []string{"get", "list"}, APIGroups: []string{""}, Resources: []string{"secrets"}, ResourceNames: []string{"tls", "*"}},
		{Verbs: []string{"get"}, NonResourceURLs: []string{"/metrics", "/logs/*"}},
	}
	for request, want := range map[string]bool{
		"get pods p": true, "get pods/log p": false, "list pods": false, "get pods.apps p": false, "get services/proxy s": false,
		"update deployments.apps/scale d": true, "update deployments.apps d": false,
		"get secrets tls": true, "get secrets other": false, "list secrets": false,
		"get /metrics": true, "get /metrics/slis": false, "get /logs/a": true, "get /logs": false, "post /metrics": false,
	} {
		if got := rules.Allow(testworld.Request("bob", request)); got != want {
			t.Errorf("%s: got %v, want %v", request, got, want)
		}
	}
}

func TestReplacedBindingForgetsItsSubjects(t *testing.T) {
	meta, role := &metav1.ObjectMeta{Namespace: "web", Name: "b"}, rbacv1.RoleRef{Kind: "ClusterRole", Name: "view"}
	first := rbac.Index{}.WithBinding(meta, role, []rbacv1.Subject{{Kind: "User", Name: "bob"}, {Kind: "ServiceAccount", Name: "ci"}})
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
