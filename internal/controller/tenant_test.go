package controller

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const inAcme = "tenantgate.io/tenant: acme"

func TestNewTenantGetsAFinalizerAndAHome(t *testing.T) {
	inFakeCluster(t, tenancy.Options{}, func(t *testing.T, c *fakeCluster) {
		c.lead()
		tenant, home := c.createTenant("acme", "{}"), namespace("tenant-acme")
		c.wantReady(tenant, "InEffect")
		c.wantExists(home, true)
		if !slices.Contains(tenant.Finalizers, v1alpha1.NamespacesFinalizer) ||
			home.Labels[v1alpha1.TenantKey] != "acme" || home.Labels[v1alpha1.PodSecurityEnforceLabel] != "baseline" {
			t.Errorf("the Tenant has the finalizers %v, and its home the labels %v", tenant.Finalizers, home.Labels)
		}

		c.remove(home)
		c.wantExists(home, true)
	})
}

// rejectingPatches is a client that cannot add a finalizer.
type rejectingPatches struct{ client.Client }

func (rejectingPatches) Patch(context.Context, client.Object, client.Patch, ...client.PatchOption) error {
	return errors.New("rejected")
}

func TestHomeIsNotCreatedBeforeTheFinalizer(t *testing.T) {
	inFakeCluster(t, tenancy.Options{}, func(_ *testing.T, c *fakeCluster) {
		c.Client = rejectingPatches{c.Client}
		c.lead()
		c.createTenant("acme", "{}")
		c.wantExists(namespace("tenant-acme"), false)
	})
}

func TestDeletedTenantWaitsForItsNamespacesAndThenDeletesItsHome(t *testing.T) {
	inFakeCluster(t, tenancy.Options{}, func(_ *testing.T, c *fakeCluster) {
		c.lead()
		tenant, home := c.createTenant("acme", "{}"), namespace("tenant-acme")
		web := c.createNamespace("acme-web", inAcme)
		c.remove(tenant)
		c.wantReady(tenant, "Deleting")
		c.wantExists(web, true)
		c.wantExists(home, true)

		c.remove(web)
		c.wantExists(home, false)
		c.wantExists(tenant, false)
	})
}

// emptyLists is a cache that has not seen any namespace yet.
type emptyLists struct{ client.Reader }

func (emptyLists) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }

func TestFinalizerDoesNotTrustTheCache(t *testing.T) {
	inFakeCluster(t, tenancy.Options{}, func(_ *testing.T, c *fakeCluster) {
		c.Cache = emptyLists{c.Cache}
		c.lead()
		tenant := c.createTenant("acme", "{}")
		c.createNamespace("acme-web", inAcme)
		c.remove(tenant)
		c.wantReady(tenant, "Deleting")
	})
}

func TestTenantThatMovesToAFileKeepsItsNamespaces(t *testing.T) {
	inFakeCluster(t, tenancy.Options{}, func(_ *testing.T, c *fakeCluster) {
		c.lead()
		tenant, inFile := c.createTenant("acme", "{}"), c.decode(testworld.Ours("Tenant", "acme", "{}"))
		c.Store.SetFiles(state.Files{Objects: map[state.Key]metav1.Object{state.KeyOf(inFile): inFile}})
		advance(reconcileTime)
		c.wantReady(tenant, "DefinedTwice")

		c.remove(tenant)
		c.wantExists(tenant, false)
		c.wantExists(namespace("tenant-acme"), true)
	})
}

func TestExistingNamespaceIsNeverAdoptedAsAHome(t *testing.T) {
	inFakeCluster(t, tenancy.Options{}, func(t *testing.T, c *fakeCluster) {
		c.lead()
		existing, tenant := c.createNamespace("tenant-acme", ""), c.createTenant("acme", "{}")
		c.wantReady(tenant, "HomeTaken")
		c.remove(tenant)
		c.wantExists(tenant, false)
		c.wantExists(existing, true)
		if len(existing.GetLabels()) > 0 {
			t.Errorf("the namespace got the labels %v", existing.GetLabels())
		}
	})
}

func TestDefaultTenantIsCreated(t *testing.T) {
	inFakeCluster(t, tenancy.Options{DefaultTenant: "guests"}, func(_ *testing.T, c *fakeCluster) {
		c.lead()
		c.wantReady(&v1alpha1.Tenant{ObjectMeta: metav1.ObjectMeta{Name: "guests"}}, "InEffect")
	})
}

func TestReadyFollowsTheCeilingAndSuspension(t *testing.T) {
	inFakeCluster(t, tenancy.Options{}, func(_ *testing.T, c *fakeCluster) {
		c.lead()
		tenant := c.createTenant("acme", "{ceiling: limited}")
		c.wantReady(tenant, "CeilingMissing")
		c.create(testworld.ClusterRole("limited", testworld.Rule("get", "", "pods")))
		c.wantReady(tenant, "InEffect")
		c.update(tenant, func() { tenant.Spec.Suspended = true })
		c.wantReady(tenant, "Suspended")
	})
}

func TestIdentityClashIsShownOnBothTenantsWithoutNamingTheOther(t *testing.T) {
	inFakeCluster(t, tenancy.Options{}, func(t *testing.T, c *fakeCluster) {
		const spec = "{identities: [{provider: sso, value: shared}]}"
		c.lead()
		acme, globex := c.createTenant("acme", spec), c.createTenant("globex", spec)
		c.wantReady(globex, "IdentityClaimedTwice")
		if message := c.wantReady(acme, "IdentityClaimedTwice"); strings.Contains(message, "globex") {
			t.Errorf("acme's members can read %q", message)
		}
		c.remove(globex)
		c.wantReady(acme, "InEffect")
	})
}

func TestThrottledConditionExpires(t *testing.T) {
	inFakeCluster(t, tenancy.Options{}, func(t *testing.T, c *fakeCluster) {
		c.lead()
		tenant := c.createTenant("acme", "{}")
		c.wantExists(tenant, true)
		tenant.Status.LastThrottled = &v1alpha1.Throttling{Time: metav1.Now(), Share: "reviews"}
		c.must(c.Client.Status().Update(t.Context(), tenant))
		advance(reconcileTime)
		c.wantCondition(tenant, v1alpha1.ConditionWithinShare, "Throttled")
		advance(throttledConditionTTL)
		c.wantCondition(tenant, v1alpha1.ConditionWithinShare, "")
	})
}

func TestSelfServiceLimitIsExact(t *testing.T) {
	inFakeCluster(t, tenancy.Options{SelfService: 2}, func(t *testing.T, c *fakeCluster) {
		c.createTenant("users", "{}")
		var tenants []*v1alpha1.Tenant
		for _, name := range []string{"a", "b", "c", "d", "e"} {
			tenants = append(tenants, c.createTenant(name,
				"{creator: {tenant: users, name: alice}, owners: [{kind: User, tenant: users, name: alice}]}"))
		}
		wantTwoActive := func() (active []*v1alpha1.Tenant) {
			t.Helper()
			for _, tenant := range tenants {
				c.wantExists(tenant, true)
				if len(tenant.Finalizers) > 0 {
					c.wantReady(tenant, "InEffect")
					active = append(active, tenant)
					continue
				}
				c.wantReady(tenant, "OverLimit")
				c.wantExists(namespace(v1alpha1.Home(tenant.Name)), false)
			}
			if len(active) != 2 {
				t.Fatalf("%d tenants are active, want 2", len(active))
			}
			return active
		}
		c.lead() // several workers now reconcile the pending tenants at once
		deleted := wantTwoActive()[0]

		c.remove(deleted)
		tenants = slices.DeleteFunc(tenants, func(tenant *v1alpha1.Tenant) bool { return tenant == deleted })
		wantTwoActive()
	})
}

func TestPodSecurityIsRaisedButNeverLowered(t *testing.T) {
	const enforce, warn = v1alpha1.PodSecurityEnforceLabel, v1alpha1.PodSecurityWarnLabel
	baseline := map[string]string{enforce: "baseline", warn: "baseline"}
	for _, test := range []struct {
		name, labels string
		auditOnly    bool
		want         map[string]string
	}{
		{name: "no level", want: baseline},
		{name: "weaker level", labels: enforce + ": privileged", want: baseline},
		{name: "stricter level", labels: enforce + ": restricted", want: map[string]string{enforce: "restricted"}},
		{name: "old version", labels: v1alpha1.PodSecurityVersionLabel + ": v1.0", want: baseline},
		{name: "audit mode", auditOnly: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			inFakeCluster(t, tenancy.Options{}, func(t *testing.T, c *fakeCluster) {
				c.AuditOnly = test.auditOnly
				c.lead()
				c.createTenant("acme", "{}")
				web := c.createNamespace("acme-web", inAcme+", "+test.labels)
				c.wantExists(web, true)
				delete(web.GetLabels(), v1alpha1.TenantKey)
				if !maps.Equal(web.GetLabels(), test.want) {
					t.Errorf("got %v, want %v", web.GetLabels(), test.want)
				}
			})
		})
	}
}

func TestFlowSchemaFollowsTheTenant(t *testing.T) {
	inFakeCluster(t, tenancy.Options{}, func(t *testing.T, c *fakeCluster) {
		c.PriorityLevel = "tenants"
		resign := c.lead()
		tenant, web := c.createTenant("acme", "{}"), c.createNamespace("acme-web", inAcme)
		schema := &flowcontrolv1.FlowSchema{ObjectMeta: metav1.ObjectMeta{Name: "tenantgate-acme"}}
		c.wantExists(schema, true)
		subjects := schema.Spec.Rules[0].Subjects
		if len(subjects) != 3 || subjects[1].ServiceAccount.Namespace != "acme-web" {
			t.Errorf("got %v, want the tenant's group and the service accounts of two namespaces", subjects)
		}

		// A new term must not rely on what the last one wrote.
		resign()
		c.remove(schema)
		c.lead()
		c.wantExists(schema, true)

		c.remove(web)
		c.remove(tenant)
		c.wantExists(schema, false)
	})
}
