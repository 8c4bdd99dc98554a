package ledger

import (
	"context"
	"encoding/json"
	"log/slog"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// podLimit is the quota of the tenant acme, whose only namespace is acme-web.
const podLimit = 3

// fakeCluster is an API server with acme's pods and the ledgers' ConfigMaps. Use it on synctest's fake clock.
// client-go's fake clientset would not do, because it ignores resourceVersions.
type fakeCluster struct {
	corev1client.ConfigMapInterface
	t     *testing.T
	store *state.Store

	mu         sync.Mutex
	version    uint64
	configMaps map[string]*corev1.ConfigMap
	pods       map[string]*corev1.Pod
	events     []podEvent
	conflicts  int
	// These errors fail every write of a ledger, every list of pods, and every fetch.
	writeErr, listErr, fetchErr error
	// reason is that of acme's Counted condition, or "".
	reason string
}

type podEvent struct {
	pod    *corev1.Pod
	exists bool
}

func newFakeCluster(t *testing.T) *fakeCluster {
	tenant := testworld.Ours("Tenant", "acme", "{quota: {pods: "+strconv.Itoa(podLimit)+"}}")
	t.Cleanup(func() { advance(time.Second) }) // lets the last batch end
	return &fakeCluster{
		t: t, store: testworld.Only(t, tenancy.Options{}, tenant).Store,
		configMaps: map[string]*corev1.ConfigMap{}, pods: map[string]*corev1.Pod{},
	}
}

// advance moves the fake clock, and waits until all goroutines are idle.
func advance(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (c *fakeCluster) locked(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	do()
}

func (c *fakeCluster) nextVersion() string {
	c.version++
	return strconv.FormatUint(c.version, 10)
}

func (c *fakeCluster) createPod(name string) {
	c.locked(func() {
		c.pods[name] = &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
			Namespace: "acme-web", Name: name, UID: types.UID(name), ResourceVersion: c.nextVersion(),
		}}
		c.events = append(c.events, podEvent{c.pods[name], true})
	})
}

func (c *fakeCluster) deletePod(name string) {
	c.locked(func() {
		pod := c.pods[name].DeepCopy()
		pod.ResourceVersion = c.nextVersion()
		delete(c.pods, name)
		c.events = append(c.events, podEvent{pod, false})
	})
}

// wantLedger checks the stored form of acme's ledger.
func (c *fakeCluster) wantLedger(used int64, reservations int) {
	c.t.Helper()
	object, err := c.Get(c.t.Context(), "quota-acme", metav1.GetOptions{})
	var ledger quota.Ledger
	if err == nil {
		err = json.Unmarshal([]byte(object.Data["ledger.v1.json"]), &ledger)
	}
	if err != nil || ledger.Used.Pods().Value() != used || len(ledger.Reservations) != reservations {
		c.t.Fatalf("got %v pods used and %d reserved (error %v), want %d and %d",
			ledger.Used.Pods(), len(ledger.Reservations), err, used, reservations)
	}
}

func (c *fakeCluster) wantReason(reason string) {
	c.t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.reason != reason {
		c.t.Fatalf("the Counted condition has the reason %q, want %q", c.reason, reason)
	}
}

func (c *fakeCluster) Get(_ context.Context, name string, _ metav1.GetOptions) (*corev1.ConfigMap, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.configMaps[name] == nil {
		return nil, apierrors.NewNotFound(corev1.Resource("configmaps"), name)
	}
	return c.configMaps[name].DeepCopy(), nil
}

func (c *fakeCluster) Create(
	_ context.Context, object *corev1.ConfigMap, _ metav1.CreateOptions,
) (*corev1.ConfigMap, error) {
	return c.write(object)
}

func (c *fakeCluster) Update(
	_ context.Context, object *corev1.ConfigMap, _ metav1.UpdateOptions,
) (*corev1.ConfigMap, error) {
	return c.write(object)
}

func (c *fakeCluster) write(object *corev1.ConfigMap) (*corev1.ConfigMap, error) {
	time.Sleep(time.Millisecond) // concurrent replicas all read before any of them writes
	c.mu.Lock()
	defer c.mu.Unlock()
	switch old, configMaps := c.configMaps[object.Name], corev1.Resource("configmaps"); {
	case c.writeErr != nil:
		return nil, c.writeErr
	case old == nil && object.ResourceVersion != "":
		return nil, apierrors.NewNotFound(configMaps, object.Name)
	case old != nil && object.ResourceVersion == "":
		return nil, apierrors.NewAlreadyExists(configMaps, object.Name)
	case old != nil && object.ResourceVersion != old.ResourceVersion:
		c.conflicts++
		return nil, apierrors.NewConflict(configMaps, object.Name, nil)
	}
	object = object.DeepCopy()
	object.ResourceVersion = c.nextVersion()
	c.configMaps[object.Name] = object
	return object.DeepCopy(), nil
}

func (c *fakeCluster) Delete(_ context.Context, name string, _ metav1.DeleteOptions) error {
	c.locked(func() { delete(c.configMaps, name) })
	return nil
}

// replica is one tenantgate process. It is its own backend, so that its watches can lag behind those of others.
type replica struct {
	*Ledgers
	cluster *fakeCluster
	lagging atomic.Bool
}

func (c *fakeCluster) newReplica() *replica {
	r := &replica{Ledgers: InMemory(c.store, slog.New(slog.DiscardHandler)), cluster: c}
	r.storage, r.backend = configMaps{c}, r
	return r
}

// lead settles the ledgers until resign is called or the test ends.
func (r *replica) lead() (resign func()) {
	ctx, cancel := context.WithCancel(r.cluster.t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := r.Settle(ctx); err != nil {
			r.cluster.t.Error(err)
		}
	})
	advance(time.Second)
	return func() {
		cancel()
		running.Wait()
	}
}

func podAmount(count int64) quota.Amounts {
	return quota.Amounts{corev1.ResourcePods: *resource.NewQuantity(count, resource.DecimalSI)}
}

func (r *replica) reserve(name string) error { return r.reserveOrTry(name, false) }

func (r *replica) reserveOrTry(name string, dryRun bool) error {
	slot := quota.Slot{Resource: "pods", Namespace: "acme-web", Name: name}
	return r.Reserve(r.cluster.t.Context(), "acme", podAmount(podLimit), quota.Reservation{
		ID: name, Want: podAmount(1), Extra: podAmount(1), Write: quota.Write{Slot: slot, UID: types.UID(name)},
	}, dryRun)
}

func (r *replica) mustReserve(names ...string) {
	r.cluster.t.Helper()
	for _, name := range names {
		if err := r.reserve(name); err != nil {
			r.cluster.t.Fatalf("reserving pod %s: %v", name, err)
		}
	}
}

func (r *replica) wantFull() {
	r.cluster.t.Helper()
	if err := r.reserve("one-too-many"); !isExceeded(err) {
		r.cluster.t.Fatalf("got %v, want the quota to be exceeded", err)
	}
}

const watchLatency = 100 * time.Millisecond

func (r *replica) watch(ctx context.Context, resource schema.GroupResource, into *observer, listed func(error)) {
	if resource.Resource == "pods" {
		r.watchPods(ctx, resource, into, listed)
		return
	}
	var objects []metav1.Object
	if resource.Resource == quota.Namespaces {
		objects = append(objects, &metav1.PartialObjectMetadata{
			ObjectMeta: metav1.ObjectMeta{Name: "acme-web", Labels: map[string]string{v1alpha1.TenantKey: "acme"}},
		})
	}
	into.list(resource, objects, 0)
	listed(nil)
	<-ctx.Done()
}

func (r *replica) watchPods(ctx context.Context, resource schema.GroupResource, into *observer, listed func(error)) {
	c, next, hasListed := r.cluster, 0, false
	wait.UntilWithContext(ctx, func(context.Context) {
		c.mu.Lock()
		defer c.mu.Unlock()
		switch {
		case !hasListed && c.listErr != nil:
			listed(c.listErr)
		case !hasListed:
			var pods []metav1.Object
			for _, pod := range c.pods {
				pods = append(pods, pod)
			}
			into.list(resource, pods, c.version)
			listed(nil)
			next, hasListed = len(c.events), true
		case !r.lagging.Load():
			for _, event := range c.events[next:] {
				into.update(resource, event.pod, event.exists)
			}
			next = len(c.events)
		}
	}, watchLatency)
}

func (r *replica) watchLedgers(ctx context.Context, changed func(string, bool)) {
	seen := map[string]string{}
	wait.UntilWithContext(ctx, func(context.Context) {
		r.cluster.locked(func() {
			for name, object := range r.cluster.configMaps {
				if seen[name] != object.ResourceVersion {
					seen[name] = object.ResourceVersion
					changed(name[len(namePrefix):], object.Labels[v1alpha1.LedgerLabel] != "")
				}
			}
		})
	}, watchLatency)
}

func (r *replica) fetch(_ context.Context, slot quota.Slot) (object quota.Object, err error) {
	r.cluster.locked(func() {
		err = r.cluster.fetchErr
		if pod := r.cluster.pods[slot.Name]; pod != nil && err == nil {
			object = quota.Object{UID: pod.UID, Version: version(pod.ResourceVersion)}
		}
	})
	return object, err
}

func (r *replica) report(_ context.Context, _ string, _ *Usage, fault *problem) error {
	r.cluster.locked(func() {
		r.cluster.reason = ""
		if fault != nil {
			r.cluster.reason = fault.reason
		}
	})
	return nil
}

// list passes objects to the observer as a reflector would.
func (o *observer) list(resource schema.GroupResource, objects []metav1.Object, at uint64) {
	var summaries []summary
	for _, object := range objects {
		summaries = append(summaries, o.summarize(resource, object))
	}
	o.replace(resource, summaries, at)
}
