package state_test

import (
	"fmt"
	"log/slog"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func classWithRate(rate int32) *v1alpha1.TenantClass {
	return &v1alpha1.TenantClass{
		ObjectMeta: metav1.ObjectMeta{Name: "tier"}, Spec: v1alpha1.Settings{WritesPerSecond: rate},
	}
}

func storeWithClass(tenants int) *state.Store {
	store := state.New(tenancy.Options{}, nil, slog.New(slog.DiscardHandler))
	store.Put(classWithRate(1))
	for i := range tenants {
		store.Put(&v1alpha1.Tenant{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("t", i)}, Spec: v1alpha1.TenantSpec{Class: "tier"},
		})
	}
	return store
}

// A watcher runs while the writer holds the store's lock. If a review needed that lock, this test would never end.
func TestChangeOfAClassIsAtomicAndBlocksNoReview(t *testing.T) {
	const tenants = 1000
	store, checked := storeWithClass(tenants), 0
	before := store.Latest()
	store.Watch(t.Context(), func(change state.Change) {
		after, err := store.Snapshot()
		for _, name := range change.ClassTenants() {
			if checked++; err != nil || before.Tenant(name).Spec.WritesPerSecond != 1 ||
				after.Tenant(name).Spec.WritesPerSecond != 2 {
				t.Fatalf("tenant %s did not change in one step: %v", name, err)
			}
		}
	})
	store.Put(classWithRate(2))
	store.Put(classWithRate(2)) // as after a change of its status
	if checked != tenants {
		t.Errorf("%d tenants were reported as changed, want %d", checked, tenants)
	}
}

func BenchmarkChangeOfAClassOf1000Tenants(b *testing.B) {
	store, rate := storeWithClass(1000), int32(1)
	for b.Loop() {
		rate++
		store.Put(classWithRate(rate))
	}
}
