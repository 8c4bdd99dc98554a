package tenancy_test

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func snapshot(t *testing.T, options tenancy.Options) *tenancy.Snapshot {
	t.Helper()
	s, err := testworld.New(t, options).Snapshot()
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func nameOf(tenant *tenancy.Tenant) string {
	if tenant == nil {
		return ""
	}
	return tenant.Name
}

func TestCallersTenant(t *testing.T) {
	const certificate = " authentication.kubernetes.io/credential-id=X509SHA256=ab"
	s := snapshot(t, tenancy.Options{
		DefaultTenant: "guests", SystemUsers: []string{"root"}, SystemGroups: []string{"wheel"},
	})
	for who, want := range map[string]string{
		"system:serviceaccount:acme-web:ci@globex system:masters": "acme",
		"system:serviceaccount:monitoring:agent":                  "system",
		"system:serviceaccount:left-over:ci":                      "",
		"system:serviceaccount:nowhere:ci":                        "",
		"system:serviceaccount:malformed":                         "",

		"bob@acme tenant:acme":           "acme",
		"bob tenant:ACME":                "acme",
		"bob@ACME":                       "",
		"bob@acme tenant:globex":         "",
		"bob tenant:":                    "",
		"bob tenant:gone system:masters": "",
		"system:node:n1@acme":            "acme",
		"bob tenant:system":              "system",

		"system:kube-scheduler":         "system",
		"kube-apiserver-kubelet-client": "system",
		"bob kubeadm:cluster-admins":    "system",
		"bob system:monitoring":         "system",
		"root":                          "system",
		"bob wheel":                     "system",
		"wheel root":                    "guests",

		"Globex:demo" + certificate: "globex",
		"gone:demo" + certificate:   "",
		"System:demo" + certificate: "",
		":demo" + certificate:       "",
		"demo" + certificate:        "guests",
		"globex:demo":               "guests",

		"system:anonymous":                      "",
		"system:anonymous system:authenticated": "",
	} {
		caller := s.Caller(testworld.User(who))
		if got := nameOf(caller.Tenant); got != want || (caller.NoTenant == nil) != (want != "") {
			t.Errorf("%s: got %q, %v; want %q", who, got, caller.NoTenant, want)
		}
	}
	for _, fallback := range []string{"", v1alpha1.SystemTenant} {
		if caller := tenancy.New(tenancy.Options{DefaultTenant: fallback}).
			Caller(testworld.User("bob")); caller.Tenant != nil {
			t.Errorf("with default tenant %q, a stranger is in %q", fallback, caller.Tenant.Name)
		}
	}
}

func TestPrefixHolder(t *testing.T) {
	s := snapshot(t, tenancy.Options{ExemptNamespaces: []string{"acme-agent"}})
	for namespace, want := range map[string]string{
		"acme": "acme", "acme-a-b": "acme", "acme-labsx": "acme", "acme-labs": "acme-labs", "acme-labs-y": "acme-labs",
		"acmex": "", "acme-agent": "", "tenant-acme": "", "system-x": "", "-acme": "", "": "",
	} {
		if got := nameOf(s.PrefixHolder(namespace)); got != want {
			t.Errorf("%q: got %q, want %q", namespace, got, want)
		}
	}
}

func TestLabelsThatCannotHold(t *testing.T) {
	s := snapshot(t, tenancy.Options{ExemptNamespaces: []string{"cni"}})
	for _, c := range []struct{ namespace, label, wantTenant string }{
		{"shop", "acme", "acme"},
		{"kube-system", "acme", "system"},
		{"default", "acme", ""},
		{"cni", "acme", ""},
		{"tenantgate-system", "acme", "system"},
		{"tenant-globex", "acme", ""},
		{"shop", "system", ""},
		{"shop", "", ""},
	} {
		labelled := s.With(&corev1.Namespace{
			ObjectMeta: metav1.ObjectMeta{Name: c.namespace, Labels: map[string]string{v1alpha1.TenantKey: c.label}},
		})
		if got := nameOf(labelled.PlaceOf(c.namespace).Tenant); got != c.wantTenant {
			t.Errorf("%s labelled %q: got %q, want %q", c.namespace, c.label, got, c.wantTenant)
		}
	}
}

func TestChangesLeaveOlderSnapshotsAlone(t *testing.T) {
	identity := v1alpha1.Identity{Provider: "corp", Value: "acme-inc"}
	rival := &v1alpha1.Tenant{
		ObjectMeta: metav1.ObjectMeta{Name: "rival"},
		Spec:       v1alpha1.TenantSpec{Identities: []v1alpha1.Identity{identity}},
	}
	before := snapshot(t, tenancy.Options{})
	contested := before.With(rival)
	if broken := contested.WithBroken(rival, errors.New("typo")); broken.TenantOf(identity) != nil {
		t.Error("breaking one claimant gave the identity to the other")
	}
	after := contested.Without(rival)
	if a, b, c := nameOf(before.TenantOf(identity)), nameOf(contested.TenantOf(identity)),
		nameOf(after.TenantOf(identity)); a != "acme" || b != "" || c != "acme" {
		t.Errorf("the identity belongs to %q, %q and %q; want acme, nobody and acme", a, b, c)
	}
}
