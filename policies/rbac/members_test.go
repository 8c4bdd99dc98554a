package rbac_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/rbac"
)

// The lists are long enough for a namespace to go from a short list to an index, and back.
func TestIndexAgreesWithAScanOfTheBindings(t *testing.T) {
	type key struct{ namespace, name string }
	namespaces := []string{"a", "b"}
	testworld.Check(t, 300, func(t *rapid.T) {
		index, stored := rbac.Index{}, map[key][]int{}
		for range rapid.IntRange(1, 30).Draw(t, "changes") {
			at := key{
				rapid.SampledFrom(namespaces).Draw(t, "namespace"), fmt.Sprint(rapid.IntRange(0, 5).Draw(t, "name")),
			}
			stored[at] = rapid.SliceOfN(rapid.IntRange(10, 99), 0, rapid.SampledFrom([]int{0, 5, 200}).Draw(t, "most")).
				Draw(t, "users")
			var subjects []rbacv1.Subject
			for _, user := range stored[at] {
				subjects = append(subjects, rbacv1.Subject{Kind: rbacv1.UserKind, Name: fmt.Sprint(user)})
			}
			index = index.WithBinding(&metav1.ObjectMeta{Namespace: at.namespace, Name: at.name},
				rbacv1.RoleRef{Kind: "Role"}, subjects)
		}
		var want []rbac.Subject
		for user := 10; user <= 99; user++ {
			boundSubject, bound := map[key]bool{}, map[key]bool{}
			for at, users := range stored {
				if slices.Contains(users, user) {
					boundSubject[at] = true
				}
			}
			for _, namespace := range namespaces {
				for binding := range index.Bound(namespace, testworld.User(fmt.Sprint(user))) {
					bound[key{binding.Namespace, binding.Name}] = true
				}
			}
			if !maps.Equal(bound, boundSubject) {
				t.Fatalf("user %d: got %v, want %v", user, bound, boundSubject)
			}
			if len(boundSubject) > 0 {
				want = append(want, rbac.Subject{Name: fmt.Sprint(user)})
			}
		}
		first, count := index.FirstMembers(namespaces, 20), index.CountMembers(namespaces)
		if count != len(want) || !slices.Equal(first, want[:min(len(want), 20)]) {
			t.Fatalf("got %d members, first %v; want %v", count, first, want)
		}
	})
}
