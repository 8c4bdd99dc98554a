package controller

import (
	"maps"
	"testing"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func (c *fakeCluster) createClass(name, spec string) *v1alpha1.TenantClass {
	c.t.Helper()
	class, _ := c.create(testworld.Ours("TenantClass", name, spec)).(*v1alpha1.TenantClass)
	return class
}

func TestTenantFollowsItsClass(t *testing.T) {
	inFakeCluster(t, tenancy.Options{}, func(t *testing.T, c *fakeCluster) {
		c.lead()
		tenant, web := c.createTenant("acme", "{class: small}"), namespace("acme-web")
		c.createNamespace(web.Name, inAcme+", own: kept")
		c.wantReady(tenant, "ClassMissing")

		c.createClass(
			"small",
			"{writesPerSecond: 5, metadata: {namespaces: {labels: {tier: small, trial: $(tenant)}}}}",
		)
		c.wantReady(tenant, "InEffect")
		if c.wantExists(web, true); web.Labels["trial"] != "acme" || tenant.Status.Settings.WritesPerSecond != 5 {
			t.Errorf("got the labels %v and the settings %+v", web.Labels, tenant.Status.Settings)
		}

		c.createClass("large", "{metadata: {namespaces: {labels: {tier: large}}}}")
		c.update(tenant, func() { tenant.Spec.Class = "large" })
		c.wantExists(web, true)
		want := c.Store.Latest().Tenant("acme").NamespaceLabels()
		if want["tier"], want["own"] = "large", "kept"; !maps.Equal(web.Labels, want) {
			t.Errorf("got the labels %v, want %v", web.Labels, want)
		}
	})
}

func TestDeletedClassStaysUntilItsTenantsHaveLeft(t *testing.T) {
	inFakeCluster(t, tenancy.Options{}, func(t *testing.T, c *fakeCluster) {
		c.lead()
		class, tenant := c.createClass("small", "{}"), c.createTenant("acme", "{class: small}")
		c.remove(class)
		c.wantReady(tenant, "InEffect")
		if c.wantExists(
			class,
			true,
		); *class.Status.Tenants != 1 ||
			class.Status.ObservedGeneration != class.Generation {
			t.Errorf("got the status %+v", class.Status)
		}
		c.update(tenant, func() { tenant.Spec.Class = "" })
		c.wantExists(class, false)
	})
}

func TestBrokenClassStallsUntilItIsMended(t *testing.T) {
	inFakeCluster(t, tenancy.Options{}, func(t *testing.T, c *fakeCluster) {
		c.lead()
		class, tenant := c.createClass("small", "{allow: {hosts: ['**']}}"), c.createTenant("acme", "{class: small}")
		c.wantReady(tenant, "ClassBroken")
		if c.wantExists(class, true); len(class.Status.Conditions) != 2 ||
			class.Status.Conditions[1].Type != v1alpha1.ConditionStalled {
			t.Errorf("got the conditions %+v", class.Status.Conditions)
		}
		c.update(class, func() { class.Spec.Allow.Hosts = nil })
		c.wantReady(tenant, "InEffect")
		if c.wantExists(class, true); len(class.Status.Conditions) != 1 {
			t.Errorf("got the conditions %+v", class.Status.Conditions)
		}
	})
}
