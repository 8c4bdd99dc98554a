package controller

import (
	"errors"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/install"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const bobReadsPods = "user: bob, namespace: '*', resource: pods, readonly: true"

func TestAccessPolicyConditions(t *testing.T) {
	inFakeCluster(t, tenancy.Options{}, func(_ *testing.T, c *fakeCluster) {
		c.lead()
		policy := c.create(testworld.Policy("tenant-acme", "bob", bobReadsPods))
		c.wantReady(policy, "NotInAHome")
		c.createTenant("acme", "{}")
		advance(checkInterval)
		c.wantReady(policy, "InEffect")

		c.Store.SetUnreadable(&v1alpha1.AccessPolicy{}, errors.New("forbidden"))
		advance(reconcileTime)
		c.wantReady(policy, "KindUnreadable")
		c.Store.SetUnreadable(&v1alpha1.AccessPolicy{}, nil)
		advance(reconcileTime)
		c.wantReady(policy, "InEffect")

		c.wantReady(c.create(testworld.Policy("tenant-acme", "incomplete", "readonly: true")), "Invalid")
	})
}

func TestAccessPolicyExpiresWithoutAnEvent(t *testing.T) {
	inFakeCluster(t, tenancy.Options{}, func(_ *testing.T, c *fakeCluster) {
		c.lead()
		c.createTenant("acme", "{}")
		expires := time.Now().Add(time.Minute).UTC().Format(time.RFC3339)
		policy := c.create(testworld.Policy("tenant-acme", "bob", bobReadsPods) + "  expires: '" + expires + "'")
		c.wantReady(policy, "InEffect")
		advance(time.Minute)
		c.wantReady(policy, "Expired")
	})
}

func TestRegoPolicyConditions(t *testing.T) {
	inFakeCluster(t, tenancy.Options{}, func(_ *testing.T, c *fakeCluster) {
		const rule = `deny contains "no" if input.review.object.metadata.name == "x"`
		c.lead()
		c.createTenant("acme", "{}")
		c.wantReady(c.create(testworld.Rego("tenant-acme", "broken", "", "deny contains")), "DoesNotCompile")

		policy := c.create(testworld.Rego("tenant-acme", "nodes",
			"match: {kinds: [{apiGroups: [''], kinds: [Node]}]}", rule))
		c.wantReady(policy, "InEffect")
		c.wantCondition(policy, v1alpha1.ConditionEffective, "PartlyIgnored")
	})
}

func TestFailingCopyShowsOnTheTemplateAndTheTenantUntilItSucceeds(t *testing.T) {
	inFakeCluster(t, tenancy.Options{}, func(t *testing.T, c *fakeCluster) {
		c.lead()
		tenant := c.createTenant("acme", "{}")
		c.createNamespace("acme-web", inAcme)
		c.copiesFail.Store(true)
		template := c.create(testworld.Ours("RoleTemplate", "reader, namespace: tenant-acme",
			"{scopes: [Project], rules: ["+testworld.Rule("get", "", "pods")+"]}"))
		c.wantReady(template, "RollingOut")
		message := c.wantCondition(tenant, v1alpha1.ConditionDistributed, "Failing")
		if !strings.Contains(message, `namespace "acme-web"`) || !strings.Contains(message, "overloaded") {
			t.Errorf("the message %q lacks the namespace or the cause", message)
		}

		c.copiesFail.Store(false)
		advance(time.Minute)
		c.wantReady(template, "InEffect")
		c.wantCondition(tenant, v1alpha1.ConditionDistributed, "NoFailure")
	})
}

func TestAuditModeWritesNoCopies(t *testing.T) {
	inFakeCluster(t, tenancy.Options{}, func(t *testing.T, c *fakeCluster) {
		c.AuditOnly = true
		c.lead()
		c.createTenant("acme", "{}")
		c.createNamespace("acme-web", inAcme)
		c.wantReady(c.create(testworld.Ours("RoleTemplate", "reader, namespace: tenant-acme",
			"{scopes: [Project], rules: ["+testworld.Rule("get", "", "pods")+"]}")), "RollingOut")
		if actions := c.copies.Actions(); len(actions) > 0 {
			t.Errorf("got the requests %v", actions)
		}
	})
}

func TestProviderConditionFollowsItsSecretAndTheLoginKey(t *testing.T) {
	inFakeCluster(t, tenancy.Options{}, func(_ *testing.T, c *fakeCluster) {
		c.lead()
		c.createTenant("acme", "{}")
		provider := c.create(testworld.Ours("IdentityProvider", "staff",
			"{tenant: acme, passwordFile: {secret: {name: staff, key: users}}}"))
		c.wantReady(provider, "Invalid")

		c.must(c.Client.Create(c.t.Context(), &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemHome, Name: "staff"},
			Data:       map[string][]byte{"users": []byte("a-long-enough-password,alice,1\n")},
		}))
		advance(reconcileTime)
		c.wantReady(provider, "NoLoginKey")

		c.hasLoginKey.Store(true)
		advance(checkInterval)
		c.wantReady(provider, "InEffect")
	})
}

func TestFaultsConfigMapExistsOnlyWhileSomethingIsBroken(t *testing.T) {
	inFakeCluster(t, tenancy.Options{}, func(t *testing.T, c *fakeCluster) {
		report := &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemHome, Name: install.FaultsConfigMap},
		}
		c.lead()
		c.wantExists(report, false)

		c.Store.SetUnreadable(&v1alpha1.RoleTemplate{}, errors.New("forbidden"))
		advance(reconcileTime)
		c.wantExists(report, true)
		if faults := report.Data[install.FaultsKey]; !strings.Contains(faults, "RoleTemplate") {
			t.Errorf("got the faults %q", faults)
		}

		c.Store.SetUnreadable(&v1alpha1.RoleTemplate{}, nil)
		advance(reconcileTime)
		c.wantExists(report, false)
	})
}
