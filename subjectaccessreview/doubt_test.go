package subjectaccessreview_test

import (
	"fmt"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/subjectaccessreview"
)

// The cluster's RBAC still has the role, so no opinion would be an allow.
func TestRoleThatIsDefinedTwiceKeepsItsScope(t *testing.T) {
	inFile := clusterRole("support, annotations: {tenantgate.io/scope: tier=free}", rule("list", "", "secrets"))
	for _, annotations := range []map[string]string{{v1alpha1.ScopeAnnotation: "tier=free"}, nil} {
		w := world(t, inFile, binding("", "ClusterRole/support", "User/sam"))
		w.Put(&rbacv1.ClusterRole{
			ObjectMeta: metav1.ObjectMeta{Name: "support", Annotations: annotations},
			Rules: []rbacv1.PolicyRule{
				{Verbs: []string{"list"}, APIGroups: []string{""}, Resources: []string{"secrets"}},
			},
		})
		check(t, w, []scenario{
			{"sam@system", "list secrets", deny, "support"},
			{"sam@system", "list secrets in acme-web", deny, "support"},
			{"sam@system", "list pods in acme-web", noOpinion, ""},
		})
	}
}

func TestCeilingCoversNewNamespaces(t *testing.T) {
	tenant := labs("{ceiling: max, owners: [{kind: User, name: lee}]}")
	for ceiling, want := range map[string]authorizer.Decision{
		clusterRole("other"):                            deny,
		clusterRole("max", rule("*", "", "pods")):       deny,
		clusterRole("max", rule("*", "", "namespaces")): allow,
	} {
		check(t, world(t, append(tenant, ceiling)...), []scenario{{"lee@labs", "create namespaces", want, ""}})
	}
}

func TestEvictionNeedsItsWebhook(t *testing.T) {
	const evict = "create pods/eviction p in acme-web"
	w := world(t)
	check(t, w, []scenario{{alice, evict, allow, ""}})
	w.SetEvictionsUnseen(true)
	check(t, w, []scenario{{alice, evict, deny, "delete the pod"}, {"ops@system", evict, allow, ""}})
}

// counting is a request that counts how often a rule looks at its verb.
type counting struct {
	authorizer.Attributes
	looks *int
}

func (c counting) GetVerb() string {
	*c.looks++
	return c.Attributes.GetVerb()
}

func TestManyBindingsOfOneRoleReadItOnce(t *testing.T) {
	looks := func(bindings int) (count int) {
		w := testworld.New(t, tenancy.Options{})
		for i := range bindings {
			w.Put(testworld.NewBinding("acme-web", fmt.Sprint("b", i), "view", rbacv1.UserKind, "bob"))
		}
		request := counting{testworld.Request("bob@acme", "get secrets s in acme-web"), &count}
		if decision, _, err := subjectaccessreview.New(w).Authorize(t.Context(), request); decision != noOpinion {
			t.Fatal(decision, err)
		}
		return count
	}
	if none, one, many := looks(0), looks(1), looks(500); none == one || many != one {
		t.Errorf("%d looks with no binding, %d with one, and %d with 500", none, one, many)
	}
}
