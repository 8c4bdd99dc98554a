package sandbox

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kruntime "k8s.io/apimachinery/pkg/runtime"

	"github.com/tenantgate/tenantgate/admission"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/rego"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func TestMain(m *testing.M) {
	ServeIfChild()
	goleak.VerifyTestMain(m)
}

func newPool(t testing.TB) *Pool {
	pool := New(2, slog.New(slog.DiscardHandler))
	t.Cleanup(pool.Close)
	return pool
}

func jobOf(rules string) *rego.Job {
	return &rego.Job{
		Tasks: []rego.Task{{Code: rego.Code{Modules: []string{"package p\n" + rules}, Restricted: true}}},
		Input: []byte(`{"review": {"object": {"data": {"big": "` + strings.Repeat("x", 64<<10) + `"}}}}`),
	}
}

func wantAnswer(t *testing.T, pool *Pool) {
	t.Helper()
	if outcomes, err := pool.RunJob(t.Context(), "calm", jobOf(`deny contains "no"`)); err != nil || !slices.Equal(outcomes[0].Denials, []string{"no"}) {
		t.Errorf("the neighbour got %v, %v", outcomes, err)
	}
}

func TestRunawaysAreCutOff(t *testing.T) {
	pool := newPool(t)
	for name, rules := range testworld.Runaways() {
		outcomes, err := pool.RunJob(t.Context(), "wild", jobOf(rules))
		if err == nil && outcomes[0].Fault == nil && len(outcomes[0].Denials) == 0 {
			t.Errorf("%s ran to its end", name)
		}
		t.Log(name, outcomes, err)
		wantAnswer(t, pool)
	}
}

func TestSlowTenantsShareOneWorker(t *testing.T) {
	pool := newPool(t)
	for _, name := range []string{"a", "b", "c"} {
		pool.tenant(name).slowUntil = time.Now().Add(time.Hour)
	}
	pool.slowLane <- struct{}{}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	for _, name := range []string{"a", "b", "c"} {
		if _, err := pool.RunJob(ctx, name, jobOf("deny := true")); !errors.Is(err, errBusy) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	wantAnswer(t, pool)
}

func TestUnenforcedJobsHoldUpNoOthers(t *testing.T) {
	pool, job := newPool(t), jobOf(testworld.Runaways()["loops"])
	job.Unenforced = true
	if _, err := pool.RunJob(t.Context(), "calm", job); err == nil {
		t.Error("it was not cut off")
	}
	pool.slowLane <- struct{}{}
	wantAnswer(t, pool)
}

func TestChildHasNoEnvironmentAndIsReplaced(t *testing.T) {
	t.Setenv("OS_PASSWORD", "s3cret")
	pool := New(1, slog.New(slog.DiscardHandler))
	defer pool.Close()
	wantAnswer(t, pool)
	worker := <-pool.idle
	if runtime.GOOS == "linux" {
		if environment, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", worker.process.Pid)); err != nil || strings.Contains(string(environment), "s3cret") {
			t.Errorf("got %q, %v", environment, err)
		}
	}
	worker.kill()
	pool.idle <- worker
	wantAnswer(t, pool)
}

type pooled struct {
	*testworld.World
	*Pool
}

func (p pooled) RunJob(ctx context.Context, tenant string, job *rego.Job) ([]rego.Outcome, error) {
	return p.Pool.RunJob(ctx, tenant, job)
}

// BenchmarkPolicies admits a 5 KB pod under different policies of four rules each.
func BenchmarkPolicies(b *testing.B) {
	const rules = `containers := input.review.object.spec.containers
deny contains "registry" if not startswith(containers[0].image, "registry.example.com/")
deny contains "privileged" if containers[_].securityContext.privileged
deny contains "limits" if { some c in containers; not c.resources.limits.memory }
deny contains "label %d" if not input.review.object.metadata.labels.team`
	review := &admissionv1.AdmissionRequest{
		Operation: admissionv1.Create, Namespace: "acme-web", Kind: metav1.GroupVersionKind{Version: "v1", Kind: "Pod"}, Resource: metav1.GroupVersionResource{Resource: "pods"},
		UserInfo: authenticationv1.UserInfo{Username: "alice", Groups: []string{"tenant:acme"}}, Object: kruntime.RawExtension{Raw: testworld.Pod()},
	}
	for _, c := range []struct {
		name, home, kind string
		policies         int
	}{
		{"none", "", "", 0}, {"10-unmatched", v1alpha1.SystemHome, "Secret", 10},
		{"1-system", v1alpha1.SystemHome, "Pod", 1}, {"10-system", v1alpha1.SystemHome, "Pod", 10},
		{"1-tenant", "tenant-acme", "Pod", 1}, {"10-tenant", "tenant-acme", "Pod", 10},
	} {
		b.Run(c.name, func(b *testing.B) {
			var policies []string
			for i := range c.policies {
				policies = append(policies, testworld.Rego(c.home, fmt.Sprint("p", i), "match: {kinds: [{kinds: ["+c.kind+"]}]}", fmt.Sprintf(rules, i)))
			}
			admitter := admission.New(pooled{testworld.New(b, tenancy.Options{}, policies...), newPool(b)}, admission.Options{})
			for b.Loop() {
				if response, err := admitter.Validate(b.Context(), review); !response.Allowed {
					b.Fatal(response, err)
				}
			}
		})
	}
}
