package leaks_test

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/tenantgate/tenantgate/internal/leaks"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// oneBinding is a world whose cluster has this binding.
type oneBinding struct {
	*testworld.World
	binding metav1.Object
}

func (w oneBinding) ObjectsInCluster(kind string) iter.Seq[metav1.Object] {
	if tenancy.ObjectOf(w.binding).Kind != kind {
		return slices.Values([]metav1.Object{})
	}
	return slices.Values([]metav1.Object{w.binding})
}

func TestFind(t *testing.T) {
	const account = "User/system:serviceaccount:"
	for _, c := range []struct{ namespace, role, subject, want string }{
		{"", "view", account + "acme-web:a", `lets the tenant's "system:serviceaccount:acme-web:a" get`},
		{"", "view", account + "acme-later:a", "acme-later"},
		{"", "view", "Group/system:serviceaccounts:acme-web", "acme-web"},
		{"", "view", "Group/system:authenticated", "every pod"},
		{"default", "view", "Group/system:serviceaccounts", "every pod"},
		{"acme-web", "view", "Group/system:authenticated", "every pod"},
		{"", "view", "Group/system:unauthenticated", "every pod"},
		{"default", "view", "User/system:anonymous", "every pod"},
		{"kube-public", "edit", "User/system:anonymous", "every pod"},
		{"kube-system", "edit", account + "acme-web:a", "acme-web"},
		{"globex-web", "view", account + "acme-web:a", "acme-web"},
		{"globex-web", "view", "Group/tenantgate:allowed:acme", "the gateway's group"},
		{"", "view", "Group/tenantgate:allowed:acme", "the gateway's group"},
		{"", "missing", "Group/tenantgate:allowed:tenant-level", "the gateway's group"},

		{"acme-web", "cluster-admin", "Group/tenantgate:allowed:acme", ""},
		{"acme-data", "cluster-admin", account + "acme-web:a", ""},
		{"", "cluster-admin", account + "monitoring:a", ""},
		{"", "cluster-admin", "User/alice", ""}, // a person comes through the gateway
		{"", "discovery", "Group/system:authenticated", ""},
		{"", "discovery", "Group/system:unauthenticated", ""},
		{"kube-public", "view", "User/system:anonymous", ""},
		{"", "missing", account + "acme-web:a", ""},
	} {
		manifest := testworld.Binding(c.namespace, "ClusterRole/"+c.role, c.subject)
		discovery := testworld.ClusterRole("discovery", "{nonResourceURLs: [/api, /version], verbs: [get]}")
		world := testworld.New(t, tenancy.Options{Managed: true}, manifest, discovery)
		source := oneBinding{world, &rbacv1.RoleBinding{}}
		if c.namespace == "" {
			source.binding = &rbacv1.ClusterRoleBinding{}
		}
		if err := yaml.Unmarshal([]byte(manifest), source.binding); err != nil {
			t.Fatal(err)
		}
		found, err := leaks.Find(t.Context(), source)
		if err != nil || (len(found) == 0) != (c.want == "") || !strings.Contains(fmt.Sprint(found), c.want) {
			t.Errorf("%+v: got %v, %v", c, found, err)
		}
	}
}
