//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/internal/testworld"
)

func TestEvictionCannotRemoveAManagedPod(t *testing.T) {
	owner, client := newTenant(t, "evict", "", 1)
	as(t, "admin").can("-n evict-0 run agent --image=web --labels=tenantgate.io/managed=operator")
	owner.can("-n evict-0 run web --image=web")
	evict := func(name string) error {
		return client.CoreV1().Pods("evict-0").EvictV1(t.Context(),
			&policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	if err := evict("agent"); err == nil || !strings.Contains(err.Error(), "not the tenant's to change or delete") {
		t.Errorf("got %v", err)
	}
	ok(t, evict("web"))
}

func TestPublishedQuotaLeavesRoomForLedgers(t *testing.T) {
	admin := as(t, "admin")
	admin.apply(
		`{apiVersion: v1, kind: ResourceQuota, spec: {hard: {configmaps: 1}}, metadata: {name: few,
		namespace: tenantgate-system,
 annotations: {multi-tenancy.k8s.io/published: "true",
    tenantgate.io/namespace-selector: "tenantgate.io/tenant=bound"}}}`)
	defer admin.can("-n tenantgate-system delete resourcequota few")
	owner, _ := newTenant(t, "bound", "", 1)
	owner.soonSees(`{"configmaps":"1"}`, "-n bound-0 get resourcequota few -o=jsonpath={.spec.hard}")
	admin.sees("<>", "-n tenantgate-system get resourcequota few -o=jsonpath=<{.spec.hard}>")
}

func TestLimitsOnPolicyAreExact(t *testing.T) {
	const size = "bytes/rolebindings.rbac.authorization.k8s.io"
	owner, client := newTenant(t, "binder", "quota: {"+size+": 10Ki}", 1)
	if created, err := atOnce(100, func(i int) error {
		binding := testworld.NewBinding("binder-0", fmt.Sprint("b", i), "view", rbacv1.UserKind, "bob")
		_, err := client.RbacV1().RoleBindings("binder-0").Create(t.Context(), binding, metav1.CreateOptions{})
		return err
	}); created != 20 || err != nil {
		t.Errorf("%d bindings of 512 bytes were created: %v", created, err)
	}
	owner.soonSees(size+" 10Ki/10Ki", "get tenant binder")
}

func TestSpentTenantIsRefusedAndToldSo(t *testing.T) {
	const write = "-n spent-0 create configmap other --dry-run=server"
	owner, client := newTenant(t, "spent", "", 1)
	owner.apply(testworld.Rego("tenant-spent", "slow", "match: {name: slow}",
		fmt.Sprintf("xs := split(%q, \"\")\ndeny if { some i, _ in xs; some j, _ in xs; i * j < 0 }",
			strings.Repeat("x", 3000))))
	soon(t, func() error {
		err := client.CoreV1().RESTClient().Post().Namespace("spent-0").Resource("configmaps").Param("dryRun", "All").
			MaxRetries(0).
			Body(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "slow"}}).Do(t.Context()).Error()
		if !strings.Contains(fmt.Sprint(err), "has spent its share of time for Rego") {
			return fmt.Errorf("got %w", err)
		}
		return nil
	})
	owner.soonSees("<Throttled>", "get tenant spent", reasonOf("WithinShare"))
	owner.can(write) // no policy matches it
	owner.can("-n tenant-spent delete regopolicy slow")
}
