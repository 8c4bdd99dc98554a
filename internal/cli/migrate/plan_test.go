package migrate

import (
	"encoding/json"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/dropin"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/keystone"
)

func TestPlanTakesNothingThatIsNotTheDomains(t *testing.T) {
	acme := providers.Entry{ID: "d1", Name: "acme"}
	globex := providers.Entry{ID: "d2", Name: "globex"}
	web := providers.Entry{ID: "p1", Name: "web"}
	state := &today{
		hasCluster: true, sync: &dropin.SyncConfig{},
		Census: &keystone.Census{Domains: []providers.Entry{acme, globex}, Logins: []keystone.Bare{
			{User: providers.Entry{ID: "u1", Name: "alice"}, Domain: acme, Project: web, ProjectDomain: acme.ID},
			{User: providers.Entry{ID: "u2", Name: "alice"}, Domain: globex, Project: web, ProjectDomain: acme.ID},
			{
				User: providers.Entry{ID: "u3", Name: "alice"}, Domain: acme, Project: web, ProjectDomain: acme.ID,
				Federated: true,
			},
		}},
	}
	for name, labels := range map[string]map[string]string{
		"db": nil, "monitoring": nil, "default": nil, "pay": {v1alpha1.TenantKey: "other"},
	} {
		state.namespaces.Items = append(state.namespaces.Items, corev1.Namespace{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		})
		state.bindings.Items = append(state.bindings.Items, rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "u1_edit"}, RoleRef: rbacv1.RoleRef{Name: "edit"},
			Subjects: []rbacv1.Subject{{Kind: "User", Name: "alice"}},
		})
	}
	state.clusterBindings.Items = []rbacv1.ClusterRoleBinding{
		{Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: "monitoring", Name: "prometheus"}}},
	}
	plan, err := state.plan(&v1alpha1.Keystone{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(strings.Join(plan.Notes, " "), "becomes keystone::u3") {
		t.Errorf("the notes lack the federated user: %q", plan.Notes)
	}
	encoded, _ := json.Marshal(plan.Objects)
	for text, want := range map[string]bool{
		`"db"`: true, "keystone:acme:alice": true, "keystone:globex:alice": false, "monitoring": false,
		"default": false, "pay": false,
	} {
		if strings.Contains(string(encoded), text) != want ||
			!want && !strings.Contains(strings.Join(plan.Notes, " "), text) {
			t.Errorf("%s: got %s and %q", text, encoded, plan.Notes)
		}
	}
}
