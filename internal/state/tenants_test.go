package state_test

import (
	"log/slog"
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func emptyEveryList(value reflect.Value) {
	switch value.Kind() {
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 0, 0))
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		emptyEveryList(value.Elem())
	case reflect.Struct:
		for _, field := range value.Fields() {
			emptyEveryList(field)
		}
	default:
	}
}

func TestStoredTenantKeepsAHugeQuota(t *testing.T) {
	want := resource.MustParse("1000E")
	tenant := &v1alpha1.Tenant{ObjectMeta: metav1.ObjectMeta{Name: "acme"}}
	tenant.Spec.Quota = corev1.ResourceList{corev1.ResourceRequestsStorage: want}
	store := state.New(tenancy.Options{}, nil, slog.New(slog.DiscardHandler))
	store.Put(tenant)
	if got := store.Tenant("acme").Spec.Quota[corev1.ResourceRequestsStorage]; !got.Equal(want) {
		t.Errorf("1000E became %s", got.AsDec())
	}
}

// An empty list overrides the class's list, and a missing one inherits it.
func TestStoredTenantKeepsItsEmptyLists(t *testing.T) {
	want := v1alpha1.Settings{DefaultRequests: corev1.ResourceList{}}
	emptyEveryList(reflect.ValueOf(&want).Elem())
	tenant := &v1alpha1.Tenant{ObjectMeta: metav1.ObjectMeta{Name: "acme"}}
	tenant.Spec.SetSettings(want)
	store := state.New(tenancy.Options{}, nil, slog.New(slog.DiscardHandler))
	store.Put(tenant)
	if got := store.Tenant("acme").Spec.Settings(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v\nwant %#v", got, want)
	}
	if store.Tenant("globex") != nil {
		t.Error("it has a Tenant that was never stored")
	}
}

func TestGistOfATenant(t *testing.T) {
	store := state.New(tenancy.Options{}, nil, slog.New(slog.DiscardHandler))
	store.Put(&v1alpha1.Tenant{ObjectMeta: metav1.ObjectMeta{Name: "acme"}, Status: v1alpha1.TenantStatus{
		Namespaces: new(int32(2)), Fullest: "pods 1/4",
		Used:  corev1.ResourceList{"pods": resource.MustParse("1")},
		Quota: corev1.ResourceList{"pods": resource.MustParse("4")},
		Conditions: []metav1.Condition{
			{Type: v1alpha1.ConditionReady, Status: metav1.ConditionTrue},
			{Type: v1alpha1.ConditionCounted, Status: metav1.ConditionFalse},
		},
	}})
	want := &state.Gist{
		Namespaces: 2, Fullest: "pods 1/4", Share: 0.25,
		Trouble: &metav1.Condition{Type: v1alpha1.ConditionCounted, Status: metav1.ConditionFalse},
	}
	if got := store.Gists()["acme"]; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
