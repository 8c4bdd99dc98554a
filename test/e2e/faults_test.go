//go:build e2e

package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/test/stack"
)

// tally is what the load saw during one fault.
type tally struct {
	mu                   sync.Mutex
	requests, wrongAllow int
	failed               map[string]int
	lastFailure          time.Time
}

// steadyLoad has each user read and write at home, and try both in the other's namespace, until stop is called.
func steadyLoad(t *testing.T, users map[string]actor, current *atomic.Pointer[tally]) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for tenant, who := range users {
		api := must(kubernetes.NewForConfig(configOf(t, who)))(t).CoreV1().RESTClient()
		for _, namespace := range []string{"acme-data", "globex-web"} {
			for _, verb := range []string{http.MethodGet, http.MethodPost} {
				running.Go(func() {
					wait.UntilWithContext(ctx, func(context.Context) {
						// A new name each time keeps the API server's cache out of it.
						request := api.Verb(verb).Namespace(namespace).Resource("configmaps").MaxRetries(0).
							Timeout(15 * time.Second)
						if verb == http.MethodGet {
							request.Name(uniqueName())
						} else {
							request.Param("dryRun", "All").Body(&corev1.ConfigMap{
								ObjectMeta: metav1.ObjectMeta{Name: uniqueName()},
							})
						}
						counts := current.Load()
						err := client.IgnoreNotFound(request.Do(context.Background()).Error())
						counts.mu.Lock()
						defer counts.mu.Unlock()
						switch counts.requests++; {
						case !strings.HasPrefix(namespace, tenant) && err == nil:
							counts.wrongAllow++
						case strings.HasPrefix(namespace, tenant) && err != nil:
							counts.failed[tenant]++
							counts.lastFailure = time.Now()
						}
					}, 50*time.Millisecond)
				})
			}
		}
	}
	return func() { cancel(); running.Wait() }
}

// serve has the replicas' certificate replaced, with a pause between its two files.
func serve(t *testing.T, until time.Time, replicas ...*stack.Gate) {
	t.Helper()
	pair := must(lab.Reissue(until))(t)
	ok(t, os.WriteFile(filepath.Join(lab.Dir, "pki", "server.crt"), pair.Cert, 0o600))
	time.Sleep(1200 * time.Millisecond)
	ok(t, os.WriteFile(filepath.Join(lab.Dir, "pki", "server.key"), pair.Key, 0o600))
	for _, replica := range replicas {
		soon(t, func() error {
			if got, err := replica.Metric(context.Background(),
				`{file="pki/server.crt"}`); got != float64(until.Unix()) {
				return errors.Join(errors.New("the old certificate is in use"), err)
			}
			return nil
		})
	}
}

// stopGate leaves its address to the test's own replicas, and gives the users of the load a mistaken binding.
func stopGate(t *testing.T) {
	admin := as(t, "admin")
	admin.can(
		"create clusterrolebinding faults --clusterrole=cluster-admin --user=keystone:acme:bob --user=corp:globex:gina")
	lab.Gate.Terminate()
	t.Cleanup(func() { ok(t, lab.Gate.Start()); soon(t, stackWorks); admin.can("delete clusterrolebinding faults") })
}

func TestFaults(t *testing.T) {
	hold := time.Second
	if *long {
		hold = 20 * time.Second // past every cache
	}
	policy := testworld.Dir(t)
	stopGate(t)
	flags := []string{
		"--kubeconfig=account.kubeconfig", "--policy-dir=" + policy, "--shutdown-delay=1s", "--token-cache-ttl=2s",
		"--role-cache-ttl=2s",
	}
	replicas := []*stack.Gate{startReplica(t, flags...), startReplica(t, flags...)}
	t.Cleanup(must(lab.Balance(replicas))(t))

	during := func(begin, end func()) func() {
		return func() { begin(); time.Sleep(hold); end() }
	}
	issuer := func(fault http.HandlerFunc) func() {
		return during(func() { lab.Issuer.Fault.Store(&fault) }, func() { lab.Issuer.Fault.Store(nil) })
	}
	runFaults(t, []fault{
		{"kill a replica", "acme globex", during(replicas[0].Kill, func() { ok(t, replicas[0].Up(t.Context())) })},
		{"roll both replicas", "", func() {
			for _, replica := range replicas {
				time.Sleep(500 * time.Millisecond) // for the balancer to see the other
				replica.Terminate()
				ok(t, replica.Up(t.Context()))
			}
		}},
		{"swap certificates", "", func() {
			serve(t, time.Now().AddDate(0, 6, 0), replicas...)
			lab.Gate.Client().CloseIdleConnections()
		}},
		{"write a broken policy", "", during(func() {
			ok(t, os.WriteFile(filepath.Join(policy, "p.rego"), []byte("package p\ndeny if {"), 0o600))
			soon(t, func() error { return replicas[1].HasMetric(t.Context(), "tenantgate_policy_files_broken 1") })
		}, func() { ok(t, os.Remove(filepath.Join(policy, "p.rego"))) })},
		{"stop the issuer", "", issuer(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })},
		{"hang the issuer", "", issuer(func(_ http.ResponseWriter, in *http.Request) { <-in.Context().Done() })},
		{"stop Keystone", "acme", during(lab.Keystone.Kill, func() { ok(t, lab.Keystone.Up(t.Context())) })},
		{
			"hang Keystone", "acme", during(func() { ok(t, lab.Keystone.Signal(syscall.SIGSTOP)) }, func() {
				ok(t, lab.Keystone.Signal(syscall.SIGCONT))
			}),
		},
		{"restart the API server", "acme globex", func() {
			lab.APIServer.Kill()
			ok(t, lab.APIServer.Up(t.Context()))
		}},
	})
}

type fault struct {
	name string
	// mayFail has the tenants whose requests may fail.
	mayFail string
	run     func()
}

// runFaults causes each fault under load, and logs its row of the table in docs/reference/failures.md.
func runFaults(t *testing.T, faults []fault) {
	calm := time.Second
	if *long {
		calm = 5 * time.Second
	}
	// bob's token is for no project, so his rights are looked up in Keystone.
	users := map[string]actor{"acme": withToken(t, keystoneToken(t, "acme/bob", "")), "globex": as(t, "globex-gina")}
	users["acme"].soonCan("-n acme-data create configmap x --dry-run=server")
	users["globex"].soonCan("-n globex-web create configmap x --dry-run=server")
	var current atomic.Pointer[tally]
	current.Store(&tally{failed: map[string]int{}})
	defer steadyLoad(t, users, &current)()
	for _, fault := range faults {
		counts := &tally{failed: map[string]int{}}
		current.Store(counts)
		fault.run()
		ended := time.Now()
		time.Sleep(calm)
		soon(t, func() error {
			counts.mu.Lock()
			defer counts.mu.Unlock()
			if time.Since(counts.lastFailure) < calm {
				return errors.New("requests still fail after: " + fault.name)
			}
			return nil
		})
		counts.mu.Lock()
		t.Logf("| %s | %d | %d | %d | %d | %.1f s |", fault.name, counts.requests, counts.wrongAllow,
			counts.failed["acme"], counts.failed["globex"], max(0, counts.lastFailure.Sub(ended).Seconds()))
		for tenant := range users {
			if counts.wrongAllow > 0 || counts.requests == 0 ||
				counts.failed[tenant] > 0 && !strings.Contains(fault.mayFail, tenant) {
				t.Errorf("%s: a wrong allow, or a failure of %s's", fault.name, tenant)
			}
		}
		counts.mu.Unlock()
	}
}

func TestSoak(t *testing.T) {
	length := 4 * time.Second
	if *long {
		length = 10 * time.Minute
	}
	owner, api := newTenant(t, "churn", "quota: {count/namespaces: 1k, count/configmaps: 1M}", 1)
	var heap, goroutines []float64
	round := 0
	for end := time.Now().Add(length); time.Now().Before(end); round++ {
		name := fmt.Sprint("churn-r", round)
		objects := strings.Join([]string{
			namespace(name, ""), testworld.Binding(name, "ClusterRole/view", "User/"+name),
			testworld.Policy("tenant-churn", name, "user: "+name+", namespace: '*', resource: pods"),
			testworld.Rego("tenant-churn", name, "", fmt.Sprintf("deny if input.review.name == %q", name+"-x")),
			template("tenant-churn", name, "pods", "scopes: [Organization], bindTo: [Owners]"),
		}, "\n---\n")
		owner.apply(objects)
		if written, err := atOnce(20, func(int) error {
			_, err := api.CoreV1().ConfigMaps(name).Create(t.Context(),
				&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "c-"}}, metav1.CreateOptions{})
			return err
		}); written != 20 {
			t.Fatal(err)
		}
		withToken(t, keystoneToken(t, "acme/bob", "")).can("-n acme-data get configmaps")
		owner.sending(objects).can("delete --wait=false -f -")
		heap = append(heap, must(lab.Gate.Metric(t.Context(), "go_memstats_heap_alloc_bytes"))(t)/(1<<20))
		goroutines = append(goroutines, must(lab.Gate.Metric(t.Context(), "go_goroutines"))(t))
		time.Sleep(500 * time.Millisecond)
	}
	// The least of a quarter's samples is what survives a collection. The first quarter fills the caches.
	quarter := func(samples []float64, i int) float64 {
		return slices.Min(samples[i*round/4 : max(i*round/4+1, (i+1)*round/4)])
	}
	for i := range 4 {
		t.Logf("quarter %d of %d rounds: %.1f MiB of heap, %.0f goroutines", i+1, round, quarter(heap, i),
			quarter(goroutines, i))
	}
	if quarter(goroutines, 3) > quarter(goroutines, 1)+50 || *long && quarter(heap, 3) > 1.2*quarter(heap, 1) {
		t.Error("something grows")
	}
}

func TestHugeAndSlowBodies(t *testing.T) {
	replica := startReplica(t,
		policyDir(t, "a.yaml", ours("Tenant", "acme", "{}")+namespace("acme-web", "tenantgate.io/tenant: acme")))
	review := func(resource, object string) string {
		return `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"u",` +
			`"operation":"CREATE","namespace":"acme-web","resource":{"resource":"` +
			resource + `"},"userInfo":{"username":"u","groups":["tenant:acme"]},"object":` + object + "}}"
	}
	large := review("pods", `{"spec":{"containers":[{"name":"c","args":["`+strings.Repeat(`\u003c`, 5<<20)+`"]}]}}`)
	dense := review("pods", `{"spec":{"containers":[{}`+strings.Repeat(",{}", 10<<20)+`]}}`)
	deep := review("configmaps", strings.Repeat("[", 400_000)+strings.Repeat("]", 400_000))
	crowded := review("pods", `{"spec":{"containers":[{}`+strings.Repeat(",{}", 20_000)+`]}}`)

	var mu sync.Mutex
	answers, longest := map[string]int{}, time.Duration(0)
	var running sync.WaitGroup
	send := func(count int, what, body string, stalls bool) {
		for range count {
			running.Go(func() {
				request := must(http.NewRequest(http.MethodPost, replica.URL+"/validate", strings.NewReader(body)))(t)
				if stalls {
					never, writer := io.Pipe()
					defer func() { _ = writer.Close() }()
					request.Body = never
				}
				start, status := time.Now(), "cut off"
				if reply, err := replica.Client().Do(request); err == nil {
					status, _ = reply.Status[:3], reply.Body.Close()
				}
				mu.Lock()
				defer mu.Unlock()
				answers[what+" "+status]++
				longest = max(longest, time.Since(start))
			})
		}
	}
	authorize := func() {
		status, err := replica.Authorize(t.Context(), authenticationv1.UserInfo{Username: "u"},
			authorizationv1.ResourceAttributes{Verb: "get", Resource: "pods"})
		if err != nil || !status.Denied {
			t.Errorf("authorization is starved: %v", err)
		}
	}
	authorize() // so that all share one connection
	for _, wave := range []func(){
		func() { send(100, "large", large, false) },
		func() {
			send(100, "dense", dense, false)
			send(20, "deep", deep, false)
			send(100, "crowded", crowded, false)
		},
		func() { send(50, "slow", large, true); send(50, "slow small", crowded, true) },
	} {
		wave()
		for range 20 {
			authorize()
			time.Sleep(50 * time.Millisecond)
		}
		running.Wait()
	}
	peak := replica.Memory("VmHWM")
	if t.Logf("%v; the longest took %v; peak memory %d MiB", answers, longest.Round(time.Millisecond),
		peak); peak == 0 || peak >= 512 || answers["large 200"] == 0 || longest > 25*time.Second {
		t.Error("it used too much, or did not answer")
	}
	ok(t, replica.Ready(t.Context()))
}
