package copies

import (
	"context"
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// useClass gives acme a class with these settings.
func (c *fakeCluster) useClass(settings string) *v1alpha1.TenantClass {
	c.t.Helper()
	class, tenant := &v1alpha1.TenantClass{ObjectMeta: metav1.ObjectMeta{Name: "tier"}}, acme()
	if err := yaml.Unmarshal([]byte(settings), &class.Spec); err != nil {
		c.t.Fatal(err)
	}
	tenant.Spec.Class = class.Name
	c.store.Put(class)
	c.store.Put(tenant)
	return class
}

func (c *fakeCluster) wantFault(want string) {
	c.t.Helper()
	if err := c.keeper.Keep(c.t.Context(), c.store.Latest(), testNamespace); err == nil ||
		!strings.Contains(err.Error(), want) {
		c.t.Errorf("got the fault %v, want %q", err, want)
	}
}

func TestObjectsFollowTheClassAndOutliveItsLoss(t *testing.T) {
	c := newFakeCluster(t)
	class := c.useClass("{objects: [" + settings("'$(tenant) in $(namespace) $$(tenant) $$(date)'", "") + "]}")
	c.keep("create ConfigMap/settings")
	c.wantField("ConfigMap/settings", "data", "{color: acme in acme-web $(tenant) $(date)}")
	c.store.Remove(class)
	c.keep()
	c.useClass("{}")
	c.keep("delete ConfigMap/settings")
}

func TestSecretIsCopiedUntilItIsDeleted(t *testing.T) {
	c := newFakeCluster(t)
	c.useClass("{secrets: [pull]}")
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: v1alpha1.SystemHome,
			Name:      "pull",
			Labels:    map[string]string{"a": "b"},
		},
		Data: map[string][]byte{"key": []byte("abc")},
	}
	c.store.Put(secret)
	c.keep("create Secret/pull")
	c.keep()
	c.wantField("Secret/pull", "data", "{key: YWJj}")
	c.wantField("Secret/pull", "metadata.labels", "{tenantgate.io/managed: settings}")

	c.store.SetUnreadable(secret, errors.New("down"))
	if c.wantFault("down"); c.objects["Secret/pull"] == nil {
		t.Error("the copy was deleted while its source could not be read")
	}
	c.store.SetUnreadable(secret, nil)
	c.store.Remove(secret)
	if c.wantFault("no such Secret"); c.objects["Secret/pull"] != nil {
		t.Error("the copy outlived its source")
	}
}

func TestHomeCopyMustPassPolicyAndQuota(t *testing.T) {
	c := newFakeCluster(t)
	refused, full := errors.New("refused"), errors.New("full")
	c.keeper.Judge = func(context.Context, string, *unstructured.Unstructured) error { return refused }
	c.keeper.Reserve = func(context.Context, *tenancy.Tenant, schema.GroupResource, metav1.Object) error { return full }
	source := &tenancy.HomeSource{
		Unstructured: c.parse(settings("red", `, namespace: tenant-acme, labels: {tenantgate.io/copy: "true"}`)),
	}
	c.store.Put(source)
	c.wantFault("refused")
	refused = nil
	c.wantFault("does not fit in the tenant's quota: full")
	full = nil
	c.keep("create ConfigMap/settings")
	c.wantField("ConfigMap/settings", "metadata.labels", "{tenantgate.io/managed: home}")
	c.store.Remove(source)
	c.keep("delete ConfigMap/settings")
}

func TestPublishedObjectSelectsTenants(t *testing.T) {
	c, tenant := newFakeCluster(t), acme()
	c.publish(settings("red", ", annotations: {tenantgate.io/tenant-selector: tier=gold}"))
	c.keep()
	tenant.Labels = map[string]string{"tier": "gold"}
	c.store.Put(tenant)
	c.keep("create ConfigMap/settings")
	c.keep()
	c.publish(settings("red", ", annotations: {tenantgate.io/tenant-selector: 'tier=='}"))
	c.keep("delete ConfigMap/settings")
	c.publish(settings("red", ", annotations: {tenantgate.io/tenant-selector: 'tier in'}"))
	c.wantFault("not a valid label selector")
}
