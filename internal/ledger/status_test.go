package ledger

import (
	"log/slog"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kube"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func TestReportWritesUsageAndKeepsOtherConditions(t *testing.T) {
	scheme, err := kube.NewScheme()
	if err != nil {
		t.Fatal(err)
	}
	tenant := &v1alpha1.Tenant{ObjectMeta: metav1.ObjectMeta{Name: "acme"}}
	tenant.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionReady, Status: metav1.ConditionTrue}}
	api := fake.NewClientBuilder().WithScheme(scheme).WithObjects(tenant).WithStatusSubresource(tenant).Build()
	store := state.New(tenancy.Options{}, nil, slog.New(slog.DiscardHandler))
	report := func(usage *Usage, fault *problem) *v1alpha1.Tenant {
		t.Helper()
		store.Put(tenant)
		if err := (&cluster{store: store, objects: api}).report(t.Context(), "acme", usage, fault); err != nil {
			t.Fatal(err)
		}
		var stored v1alpha1.Tenant
		if err := api.Get(t.Context(), client.ObjectKeyFromObject(tenant), &stored); err != nil {
			t.Fatal(err)
		}
		if !meta.IsStatusConditionTrue(stored.Status.Conditions, v1alpha1.ConditionReady) ||
			stored.Status.Used.Pods().Value() != 1 || stored.Status.Quota.Pods().Value() != podLimit {
			t.Fatalf("got the status %+v", stored.Status)
		}
		tenant = &stored
		return tenant
	}
	usage := &Usage{Used: podAmount(1), Limit: podAmount(podLimit), Namespaces: 1}

	if first, second := report(usage, nil), report(usage, nil); first.ResourceVersion != second.ResourceVersion {
		t.Error("an unchanged status was written again")
	}
	failing := report(nil, &problem{"CannotCount", "pods cannot be listed"}).Status.Conditions
	if !meta.IsStatusConditionFalse(failing, v1alpha1.ConditionCounted) {
		t.Errorf("with a problem: got %v", failing)
	}
	if recovered := report(usage, nil).Status.Conditions; len(recovered) != 1 {
		t.Errorf("after the problem: got %v", recovered)
	}
}
