package copies

import (
	"errors"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

func readerTemplate(audience v1alpha1.Audience) *v1alpha1.RoleTemplate {
	return &v1alpha1.RoleTemplate{
		ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemHome, Name: "reader", Generation: 1},
		Spec: v1alpha1.RoleTemplateSpec{
			Scopes: []v1alpha1.TemplateScope{v1alpha1.InProjects}, BindTo: []v1alpha1.Audience{audience},
			Rules: []rbacv1.PolicyRule{{Verbs: []string{"get"}, APIGroups: []string{""}, Resources: []string{"pods"}}},
		},
	}
}

func (c *fakeCluster) wantRollout(template *v1alpha1.RoleTemplate, wantUpdated int32) {
	c.t.Helper()
	if namespaces, updated := c.keeper.Rollout(c.store.Latest(), template); namespaces != 1 || updated != wantUpdated {
		c.t.Errorf("%d of %d namespaces are updated, want %d of 1", updated, namespaces, wantUpdated)
	}
}

func TestTemplateBecomesARoleAndABinding(t *testing.T) {
	c := newFakeCluster(t)
	template := readerTemplate(v1alpha1.OwnersAudience)
	c.store.Put(template)
	c.wantRollout(template, 0)
	c.keep("create Role/reader", "create RoleBinding/reader")
	c.wantRollout(template, 1)
	c.wantField("Role/reader", "rules", `[{verbs: [get], apiGroups: [""], resources: [pods]}]`)
	c.wantField("RoleBinding/reader", "subjects", "[{apiGroup: rbac.authorization.k8s.io, kind: User, name: alice}]")
	if scope := c.get("RoleBinding/reader").GetAnnotations()[v1alpha1.ScopeAnnotation]; scope != "namespace" {
		t.Errorf("the binding has the scope %q", scope)
	}

	template = readerTemplate(v1alpha1.EveryoneAudience)
	template.Generation = 2
	c.store.Put(template)
	c.wantRollout(template, 0)
	c.keep("update RoleBinding/reader")
	c.wantRollout(template, 1)
	c.wantField("RoleBinding/reader", "subjects",
		"[{apiGroup: rbac.authorization.k8s.io, kind: Group, name: '"+v1alpha1.TenantGroupPrefix+"acme'}]")

	c.store.Remove(template)
	c.keep("delete RoleBinding/reader", "delete Role/reader")
}

func TestBindingNeverRefersToTheTenantsRoleOfTheSameName(t *testing.T) {
	c := newFakeCluster(t)
	c.put(c.parse("{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader}}"))
	template := readerTemplate(v1alpha1.OwnersAudience)
	c.store.Put(template)
	c.admit = func(object *unstructured.Unstructured) error {
		if object.GroupVersionKind() == roleKind {
			return errors.New("denied")
		}
		return nil
	}
	c.keepFails("has not been copied yet")
	c.wantRollout(template, 0)

	c.admit = nil
	c.keep("create Role/reader-random", "create RoleBinding/reader")
	c.wantField("RoleBinding/reader", "roleRef.name", "reader-random")
}

func TestOwnerFromAnotherTenantIsNotBound(t *testing.T) {
	c := newFakeCluster(t)
	tenant := acme()
	tenant.Spec.Owners[0].Tenant = "globex"
	c.store.Put(tenant)
	c.store.Put(readerTemplate(v1alpha1.OwnersAudience))
	c.keep("create Role/reader")
}

func TestTenantsTemplateStaysOutOfOtherTenants(t *testing.T) {
	c := newFakeCluster(t)
	c.store.Put(&v1alpha1.Tenant{ObjectMeta: metav1.ObjectMeta{Name: "globex"}})
	c.store.Put(namespaceOf("globex", v1alpha1.Home("globex")))
	putTemplate := func(tenant string) {
		template := readerTemplate(v1alpha1.OwnersAudience)
		template.Namespace = v1alpha1.Home(tenant)
		c.store.Put(template)
	}
	putTemplate("globex")
	c.keep()
	putTemplate("acme")
	c.keep("create Role/reader", "create RoleBinding/reader")
}
