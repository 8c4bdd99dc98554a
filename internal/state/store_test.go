package state_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/rego"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/tokenreview"
)

func TestOneNameInBothSources(t *testing.T) {
	w := testworld.New(t, tenancy.Options{})
	twins := []metav1.Object{
		&v1alpha1.Tenant{ObjectMeta: metav1.ObjectMeta{Name: "acme"}},
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "globex-web"}},
	}
	for _, twin := range twins {
		w.Put(twin)
	}
	s, _ := w.Snapshot()
	if place := s.PlaceOf("globex-web"); !errors.Is(s.Tenant("acme").Broken, state.ErrDefinedTwice) ||
		place.Namespace == nil || place.Tenant != nil || s.Tenant("globex").Broken != nil {
		t.Errorf("acme is %+v and globex-web %+v; want just those two out of effect", s.Tenant("acme"), place)
	}
	for _, twin := range twins {
		w.Remove(twin)
	}
	if s, _ = w.Snapshot(); s.Tenant("acme").Broken != nil || s.PlaceOf("globex-web").Tenant != s.Tenant("globex") {
		t.Error("the files' objects did not come back")
	}
}

func TestProviderFollowsItsSecret(t *testing.T) {
	w := testworld.New(t, tenancy.Options{},
		testworld.Ours("IdentityProvider", "local", "{tokenFile: {secret: {name: tokens, key: csv}}}"))
	authenticator, err := tokenreview.New(w, tokenreview.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer authenticator.Close()
	// The dot keeps the token from the world's Keystone.
	for _, c := range []struct{ namespace, content, wantFault string }{
		{"acme-web", "s3.cret,u,1,,acme", "not found"},
		{v1alpha1.SystemHome, "s3.cret,u,1,,acme", "<nil>"},
		{v1alpha1.SystemHome, "s3.cret,u,,acme", "Secret tokens, key csv:1: has an empty uid"},
	} {
		w.Put(&corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: "tokens"},
			Data:       map[string][]byte{"csv": []byte(c.content)},
		})
		_, ok, err := authenticator.AuthenticateToken(t.Context(), "s3.cret")
		if strings.Contains(c.wantFault, "csv:1") &&
			!strings.Contains(fmt.Sprint(err), `provider "local": it is misconfigured`) {
			t.Errorf("a token of the broken file got %v", err)
		}
		if fault := w.ProviderFault("local"); !strings.Contains(fmt.Sprint(fault), c.wantFault) ||
			ok != (fault == nil) {
			t.Errorf("%+v: authenticated %v, fault %v", c, ok, fault)
		}
	}
}

// Compiling allocates far more than evaluating does, so the allocations show which of them the first review pays for.
func TestSystemRegoIsCompiledBeforeItIsPublished(t *testing.T) {
	w := testworld.New(t, tenancy.Options{})
	w.Put(&v1alpha1.RegoPolicy{
		ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemHome, Name: "p"},
		Spec:       v1alpha1.RegoPolicySpec{Modules: []string{"package p\ndeny if input.review.name == \"bad\""}},
	})
	review := &rego.Review{Admission: &admissionv1.AdmissionRequest{Name: "bad", Operation: admissionv1.Create}}
	allocations := func() uint64 {
		var before, after runtime.MemStats
		var verdict rego.Verdict
		runtime.ReadMemStats(&before)
		verdict.Run(t.Context(), w.Latest().Rego().Matching(v1alpha1.SystemHome, review), review, rego.Inventory{})
		runtime.ReadMemStats(&after)
		if len(verdict.Findings) != 1 || verdict.SystemFault() != nil {
			t.Fatalf("got %+v", verdict)
		}
		return after.Mallocs - before.Mallocs
	}
	if first, second := allocations(), allocations(); first > 2*second {
		t.Errorf("the first review made %d allocations, and the second %d", first, second)
	}
}
