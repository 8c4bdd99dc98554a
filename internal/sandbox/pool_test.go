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
	"github.com/tenantgate/tenantgate/internal/budget"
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
	if outcomes, err := pool.RunJob(t.Context(), "calm", jobOf(`deny contains "no"`)); err != nil ||
		!slices.Equal(outcomes[0].Denials, []string{"no"}) {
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

// hold takes the turn of a resident's worker, as a job that never ends would.
func hold(t *testing.T, pool *Pool, key residentKey) {
	primary := pool.primaryOf(pool.resident(key))
	primary.turn <- struct{}{}
	t.Cleanup(func() { <-primary.turn })
}

func TestSlowTenantsShareOneWorker(t *testing.T) {
	pool := newPool(t)
	for _, name := range []string{"a", "b", "c"} {
		pool.blameForDelay(pool.resident(residentKey{Tenant: name}), true)
	}
	hold(t, pool, residentKey{Tenant: "a"})
	for _, name := range []string{"a", "b", "c"} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		if _, err := pool.RunJob(ctx, name, jobOf("deny := true")); !errors.Is(err, errBusy) {
			t.Errorf("%s: got %v", name, err)
		}
		cancel()
	}
	wantAnswer(t, pool)
}

func TestUnenforcedJobsHoldUpNoOthers(t *testing.T) {
	pool, job := newPool(t), jobOf(testworld.Runaways()["loops"])
	pool.Meters = metersOf(time.Millisecond)
	job.Unenforced = true
	soon(t, "it is cut off", func() bool {
		_, err := pool.RunJob(t.Context(), "calm", job)
		return errors.Is(err, errTimeout)
	})
	hold(t, pool, residentKey{"calm", true})
	wantAnswer(t, pool)
}

func metersOf(perSecond time.Duration) Meters {
	meter := func() *budget.Meter {
		return budget.NewMeter(budget.Share{Name: "Rego", Burst: 1000, PerSecond: func(string) time.Duration {
			return perSecond
		}})
	}
	return Meters{Enforcing: meter(), Unenforced: meter()}
}

func soon(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never saw that", what)
		}
	}
}

func TestSpentTenantIsRefusedWithoutAChildAndCanMend(t *testing.T) {
	pool, slow := newPool(t), jobOf(testworld.Runaways()["loops"])
	pool.Meters = metersOf(time.Millisecond)
	if _, err := pool.RunJob(t.Context(), "wild", slow); !errors.Is(err, errTimeout) {
		t.Fatalf("got %v", err)
	}
	fixed := jobOf("deny := false")
	fixed.Input = nil
	if _, err := pool.RunJob(t.Context(), "wild", fixed); err != nil {
		t.Errorf("its owner cannot have a policy compiled: %v", err)
	}
	hold(t, pool, residentKey{Tenant: "wild"})
	if _, err := pool.RunJob(t.Context(), "wild", slow); !strings.Contains(fmt.Sprint(err),
		"spent its share of time for Rego") {
		t.Errorf("got %v", err)
	}
	wantAnswer(t, pool)
}

// isCompiledIn compiles one policy if it is not.
func isCompiledIn(pool *Pool, w *worker, r *resident, job *rego.Job) bool {
	w.turn <- struct{}{}
	answer, err := pool.step(w, r, request{Job: job}, Meters{})
	return err == nil && !answer.Compiled
}

func TestPoliciesThatCompileForLongerThanAJobGetWarm(t *testing.T) {
	pool, job := newPool(t), jobOf("deny := false")
	for i := range 20 {
		var rules strings.Builder
		for j := range 120 {
			fmt.Fprintf(
				&rules, "deny contains %d if { some c in input.review.object.spec.containers; "+
					"endswith(c.image, \":%d\") }\n", i, j)
		}
		job.Tasks = append(job.Tasks, jobOf(rules.String()).Tasks...)
	}
	pool.Prepare("big", &rego.Job{Tasks: job.Tasks})
	soon(t, "the policies run", func() bool {
		outcomes, err := pool.RunJob(t.Context(), "big", job)
		if errors.Is(err, errTimeout) {
			t.Fatal(err)
		}
		return len(outcomes) == len(job.Tasks)
	})
}

func TestKilledChildCostsNeighboursNothing(t *testing.T) {
	pool, policies := newPool(t), &rego.Job{Tasks: jobOf("deny := false").Tasks}
	// Three tenants in two children, so that the first shares its own with the last.
	var residents []*resident
	for _, name := range []string{"calm", "other", "wild"} {
		residents = append(residents, pool.resident(residentKey{Tenant: name}))
		pool.primaryOf(residents[len(residents)-1])
	}
	calm := residents[0]
	if pool.primaryOf(calm) != pool.primaryOf(residents[2]) {
		t.Fatal("they do not share a child")
	}
	// What Prepare has done in the background, here to its end.
	pool.cold.ShutDown()
	pool.warming.Wait()
	pool.Prepare("calm", policies)
	for pool.compileNext(calm) {
		continue
	}
	before := pool.primaryOf(calm).child
	if _, err := pool.RunJob(t.Context(), "wild", jobOf(testworld.Runaways()["compiling"])); err == nil ||
		!before.hasExited() {
		t.Fatalf("the child was not killed: %v", err)
	}
	if !isCompiledIn(pool, pool.primaryOf(calm), calm, policies) {
		t.Error("the neighbour has to compile again")
	}
}

func TestChildHasNoEnvironmentAndIsReplaced(t *testing.T) {
	t.Setenv("OS_PASSWORD", "s3cret")
	pool := New(1, slog.New(slog.DiscardHandler))
	defer pool.Close()
	wantAnswer(t, pool)
	worker := pool.workers[0].child
	if runtime.GOOS == "linux" {
		if environment, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", worker.process.Pid)); err != nil ||
			strings.Contains(string(environment), "s3cret") {
			t.Errorf("got %q, %v", environment, err)
		}
	}
	worker.kill()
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
		Operation: admissionv1.Create, Namespace: "acme-web", Kind: metav1.GroupVersionKind{Version: "v1", Kind: "Pod"},
		Resource: metav1.GroupVersionResource{Resource: "pods"},
		UserInfo: authenticationv1.UserInfo{Username: "alice", Groups: []string{"tenant:acme"}},
		Object:   kruntime.RawExtension{Raw: testworld.Pod()},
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
				policies = append(policies,
					testworld.Rego(c.home, fmt.Sprint("p", i), "match: {kinds: [{kinds: ["+c.kind+"]}]}",
						fmt.Sprintf(rules, i)))
			}
			admitter := admission.New(pooled{testworld.New(b, tenancy.Options{}, policies...), newPool(b)},
				admission.Options{})
			for b.Loop() {
				if response, err := admitter.Validate(b.Context(), review); !response.Allowed {
					b.Fatal(response, err)
				}
			}
		})
	}
}
