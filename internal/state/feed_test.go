package state_test

import (
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func TestFollowersHearOnlyOfTheirTenants(t *testing.T) {
	w := testworld.New(t, tenancy.Options{})
	follower := w.Feed(t.Context()).NewFollower()
	follower.Follow("acme")
	<-follower.Changed
	ownedBy := func(tenant string) metav1.Object {
		owners := []v1alpha1.Subject{{Kind: rbacv1.UserKind, Name: "alice", Tenant: tenant}}
		return &v1alpha1.Tenant{ObjectMeta: metav1.ObjectMeta{Name: "new"}, Spec: v1alpha1.TenantSpec{Owners: owners}}
	}
	for i, c := range []struct {
		change metav1.Object
		want   bool
	}{
		{testworld.NewBinding("globex-web", "b", "view", rbacv1.UserKind, "bob"), false},
		{testworld.NewBinding("acme-web", "b", "view", rbacv1.UserKind, "bob"), true},
		{ownedBy("globex"), false},
		{ownedBy("acme"), true},
		{ownedBy("globex"), true}, // acme's alice has lost it
	} {
		w.Put(c.change)
		if heard := len(follower.Changed) > 0; heard != c.want {
			t.Errorf("change %d: heard=%v", i, heard)
		} else if heard {
			<-follower.Changed
		}
	}
}
