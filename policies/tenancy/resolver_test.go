package tenancy_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func ExampleResolver_Grants() {
	snapshot := tenancy.New(tenancy.Options{}).With(&v1alpha1.Tenant{
		ObjectMeta: metav1.ObjectMeta{Name: "acme"},
		Spec:       v1alpha1.TenantSpec{Owners: []v1alpha1.Subject{{Kind: v1alpha1.UserKind, Name: "alice"}}},
	})
	ctx, alice := context.Background(), &user.DefaultInfo{Name: "alice", Groups: []string{"tenant:acme"}}
	resolver, err := tenancy.NewResolver(ctx, tenancy.NewStaticSource(snapshot), alice, "", false)
	if err != nil {
		fmt.Println(err)
		return
	}
	for grant, err := range resolver.Grants(ctx, resolver.Caller, tenancy.Place{Tenant: resolver.Tenant("acme")}) {
		fmt.Println(grant, err)
	}
	// Output: ownership of Tenant "acme" <nil>
}

// keystoneSource gives every user the admin role, or fails.
type keystoneSource struct {
	tenancy.StaticSource
	err   error
	calls int
}

func (s *keystoneSource) LookUpKeystoneRoles(context.Context, tenancy.RoleLookup) ([]string, error) {
	s.calls++
	return []string{"admin"}, s.err
}

var keystoneProvider = &v1alpha1.IdentityProvider{
	ObjectMeta: metav1.ObjectMeta{Name: "cloud"},
	Spec:       v1alpha1.IdentityProviderSpec{Tenant: "acme", Keystone: &v1alpha1.Keystone{}},
}

func TestOnlyAResolverCallsKeystone(t *testing.T) {
	snapshot := tenancy.New(tenancy.Options{}).With(keystoneProvider).
		With(&v1alpha1.Tenant{ObjectMeta: metav1.ObjectMeta{Name: "acme"}})
	acme := snapshot.Tenant("acme")
	alice := &user.DefaultInfo{Name: "alice", Extra: map[string][]string{
		v1alpha1.TenantKey: {"acme"}, v1alpha1.ProviderExtra: {"cloud"},
		v1alpha1.KeystoneUserExtra: {"u1"}, v1alpha1.KeystoneDomainExtra: {"d1"},
	}}
	for _, failure := range []error{nil, errors.New("keystone is down")} {
		source := &keystoneSource{StaticSource: tenancy.NewStaticSource(snapshot), err: failure}
		resolver, err := tenancy.NewResolver(t.Context(), source, alice, "", false)
		if err != nil {
			t.Fatal(err)
		}
		if _, owns := snapshot.Owns(resolver.Caller, acme); owns || source.calls > 0 {
			t.Errorf("the snapshot made %d calls, and found owner=%v", source.calls, owns)
		}
		for range 2 {
			_, owns, err := resolver.Owns(t.Context(), resolver.Caller, acme)
			if owns != (failure == nil) || !errors.Is(err, failure) {
				t.Errorf("with the failure %v, got owner=%v, %v", failure, owns, err)
			}
		}
		if failure != nil && source.calls != 1 {
			t.Errorf("a failing Keystone was called %d times", source.calls)
		}

		// The released way to ask still reaches Keystone.
		view, _ := tenancy.Resolve(t.Context(), source, alice, "", false)
		_, owns := view.Owns(view.Caller, acme)
		if err := view.Caller.MissingGrants(); owns != (failure == nil) || !errors.Is(err, failure) {
			t.Errorf("with the failure %v, Resolve gave owner=%v, %v", failure, owns, err)
		}
	}
}

func TestGetTellsMissingFromBroken(t *testing.T) {
	empty, cause := tenancy.New(tenancy.Options{}), errors.New("broken")
	stored := empty.With(keystoneProvider)
	for name, c := range map[string]struct {
		snapshot *tenancy.Snapshot
		want     *v1alpha1.IdentityProvider
		wantErr  error
	}{
		"stored":     {stored, keystoneProvider, nil},
		"removed":    {stored.Without(keystoneProvider), nil, nil},
		"broken":     {stored.WithBroken(keystoneProvider, cause), nil, cause},
		"unreadable": {empty.WithUnreadable(keystoneProvider, cause), nil, cause},
	} {
		got, err := tenancy.Get[v1alpha1.IdentityProvider](c.snapshot, "", "cloud")
		if got != c.want || !errors.Is(err, c.wantErr) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestStaticSourceDoesNotClaimThatAPodIsMissing(t *testing.T) {
	source := tenancy.NewStaticSource(tenancy.New(tenancy.Options{}))
	_, err := source.LookUpObjects(t.Context(), tenancy.Lookup{}, schema.GroupResource{Resource: "pods"}, "web")
	if err == nil {
		t.Error("admission would let a managed pod be evicted")
	}
}
