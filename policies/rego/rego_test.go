package rego

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

func TestTenantsBuiltInsArePinned(t *testing.T) {
	var names []string
	for _, builtin := range capabilities(ast.RegoV1, true).Builtins {
		if names = append(names, builtin.Name); builtin.Nondeterministic && builtin.Name != "time.now_ns" {
			t.Errorf("%s depends on the world outside", builtin.Name)
		}
	}
	// Before changing this, check that the new built-in reaches no network, file or environment.
	const pinned = "117:6ea47cf9cf6374c1"
	if got := fmt.Sprintf("%d:%x", len(names), sha256.Sum256([]byte(strings.Join(names, " "))))[:20]; got != pinned ||
		len(names) != len(tenantBuiltins) {
		t.Errorf("got %s for %d listed: %v", got, len(tenantBuiltins), names)
	}
	for _, call := range []string{
		`http.send({})`, `json.match_schema({}, {})`, `net.lookup_ip_addr("x")`, `opa.runtime()`,
		`count([]) with count as http.send`,
	} {
		for _, restricted := range []bool{true, false} {
			if _, err := (Code{
				Modules: []string{"package p\ndeny if " + call}, Restricted: restricted,
			}).compile(); err == nil {
				t.Errorf("%s compiles", call)
			}
		}
	}
}

func policyOf(home, name, rules string) *v1alpha1.RegoPolicy {
	return &v1alpha1.RegoPolicy{
		ObjectMeta: metav1.ObjectMeta{Namespace: home, Name: name},
		Spec:       v1alpha1.RegoPolicySpec{Modules: []string{"package p\n" + rules}},
	}
}

func secretReview() *Review {
	tenant := &Tenant{Name: "acme"}
	return &Review{
		Caller: tenant, Target: tenant,
		Admission: &admissionv1.AdmissionRequest{
			Operation: admissionv1.Create, Kind: metav1.GroupVersionKind{Kind: "Secret"},
		},
	}
}

func TestEveryShapeOfDenyDenies(t *testing.T) {
	for rules, want := range map[string]string{
		`deny contains "a\u001b[2J"`: "a [2J", `deny["a"] if true`: "a", `deny := ["a"]`: "a",
		`deny := {"msg": "a"}`: "a", `deny if true`: "denied",
		`deny := 1`: "1", `violation contains {"msg": "a", "details": 1}`: "a", "deny := 1\ndeny := 2": "it failed",
		`deny if false`: "", `deny := false`: "", `deny contains "a" if false`: "",
	} {
		var verdict Verdict
		review := secretReview()
		verdict.Run(t.Context(),
			Index{}.With(policyOf(v1alpha1.SystemHome, "p", rules), nil).Matching(v1alpha1.SystemHome, review), review,
			Inventory{})
		if found := verdict.Of(v1alpha1.Enforce); (len(found) == 0) != (want == "") ||
			want != "" && !strings.HasPrefix(found[0].Message, want) {
			t.Errorf("%s: got %v, want %q", rules, found, want)
		}
	}
}

func TestWhatCannotRunDenies(t *testing.T) {
	invalid := policyOf(v1alpha1.SystemHome, "invalid", "deny := false")
	invalid.Spec.Match = v1alpha1.RegoMatch{Scope: "odd", Kinds: []v1alpha1.KindMatch{{Kinds: []string{"Pod"}}}}
	index := Index{}.With(invalid, nil).With(policyOf(v1alpha1.SystemHome, "twice", "deny := false"),
		errors.New("twice")).
		With(policyOf(v1alpha1.SystemHome, "slow", "r := numbers.range(1, 3000)\ndeny if { r[_] + r[_] + r[_] < 0 }"),
			nil).
		With(policyOf("tenant-acme", "fine", "deny := false"), nil)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	var verdict Verdict
	review := secretReview()
	verdict.Run(ctx, index.Matching(v1alpha1.SystemHome, review), review, Inventory{})
	verdict.Run(ctx, index.Matching("tenant-acme", review), review, Inventory{})
	verdict.RunIn(ctx, nil, index.Matching("tenant-acme", review), review, nil)
	if found := verdict.Of(v1alpha1.Enforce); len(found) != 5 {
		t.Errorf("got %v", found)
	}
}

func TestProgramsAreSharedAndFreed(t *testing.T) {
	index := Index{}.With(policyOf("tenant-a", "p", "deny := true"), nil).
		With(policyOf("tenant-b", "q", "deny := true"), nil)
	if index.Matching("tenant-a", secretReview())[0].program != index.Matching("tenant-b", secretReview())[0].program {
		t.Error("equal code has two programs")
	}
	index = index.Without("tenant-a", "p").Without("tenant-b", "q")
	if !index.IsEmpty() || len(slices.Collect(index.programs.All())) > 0 {
		t.Error("something is left")
	}
}

func FuzzParseFile(f *testing.F) {
	f.Add("# METADATA\n# custom:\n#   tenantgate: {enforcement: warn, parameters: {a: 1}}\npackage p\ndeny := true")
	f.Fuzz(func(t *testing.T, source string) {
		if file, fault := ParseFile(source); (file == nil) == (fault == nil) {
			t.Errorf("got %v and %v", file, fault)
		}
	})
}
