package controller

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	clienttesting "k8s.io/client-go/testing"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/internal/kube"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/internal/state/cluster"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// reconcileTime is enough, on the fake clock, for batch delays and a few retries after conflicts.
const reconcileTime = 5 * time.Second

// fakeCluster runs a Controller against controller-runtime's fake client, whose watches feed the store.
type fakeCluster struct {
	*Controller
	t *testing.T
	// copies holds what the Keeper writes.
	copies      *dynamicfake.FakeDynamicClient
	copiesFail  atomic.Bool
	hasLoginKey atomic.Bool
}

// inFakeCluster runs a test on a fake clock. The controller does not run until the test calls lead.
func inFakeCluster(t *testing.T, options tenancy.Options, test func(*testing.T, *fakeCluster)) {
	scheme, err := kube.NewScheme()
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		// The default tracker also maintains managedFields, which makes it slow to create.
		tracker := clienttesting.NewObjectTracker(scheme, serializer.NewCodecFactory(scheme).UniversalDecoder())
		api := fake.NewClientBuilder().WithScheme(scheme).WithObjectTracker(tracker).
			WithStatusSubresource(&v1alpha1.Tenant{}, &v1alpha1.AccessPolicy{}, &v1alpha1.RegoPolicy{},
				&v1alpha1.RoleTemplate{}, &v1alpha1.IdentityProvider{}, &v1alpha1.TenantClass{}).
			WithInterceptorFuncs(interceptor.Funcs{Create: createWithUID}).Build()
		c := &fakeCluster{t: t, copies: dynamicfake.NewSimpleDynamicClient(scheme)}
		c.Controller = &Controller{
			Client: api, Cache: api, Store: state.New(options, nil, slog.New(slog.DiscardHandler)),
			Cluster: c, Kinds: []schema.GroupVersionKind{rbacv1.SchemeGroupVersion.WithKind("Role")},
			Sandbox: &testworld.World{}, CanSignLogins: c.hasLoginKey.Load,
			IgnoredInFiles: func() []string { return nil },
			Settle:         func(ctx context.Context) error { <-ctx.Done(); return nil },
		}
		for _, list := range []client.ObjectList{
			&v1alpha1.TenantList{}, &v1alpha1.AccessPolicyList{}, &v1alpha1.RegoPolicyList{},
			&v1alpha1.RoleTemplateList{}, &v1alpha1.IdentityProviderList{}, &v1alpha1.TenantClassList{},
			&corev1.NamespaceList{}, &corev1.SecretList{}, &rbacv1.ClusterRoleList{},
		} {
			events, err := api.Watch(t.Context(), list)
			c.must(err)
			t.Cleanup(events.Stop)
			go c.feedStore(events)
		}
		test(t, c)
	})
}

func createWithUID(ctx context.Context, api client.WithWatch, o client.Object, options ...client.CreateOption) error {
	o.SetUID(types.UID(rand.Text()))
	o.SetGeneration(1)
	return api.Create(ctx, o, options...)
}

func (c *fakeCluster) feedStore(events watch.Interface) {
	for event := range events.ResultChan() {
		if object, _ := event.Object.(metav1.Object); event.Type == watch.Deleted {
			c.Store.Remove(object)
		} else {
			c.Store.Put(object)
		}
	}
}

// WatchKind delivers nothing. Package copies tests what happens to existing copies.
func (*fakeCluster) WatchKind(context.Context, cluster.KindWatch) toolscache.InformerSynced {
	return func() bool { return true }
}

func (c *fakeCluster) ResourceOf(
	_ context.Context, kind schema.GroupVersionKind,
) (dynamic.NamespaceableResourceInterface, error) {
	if c.copiesFail.Load() {
		return nil, errors.New("the API server is overloaded")
	}
	return c.copies.Resource(kinds.ResourceOf(kind)), nil
}

// lead runs one term, until resign is called or the test ends.
func (c *fakeCluster) lead() (resign func()) {
	ctx, cancel := context.WithCancel(c.t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := c.Run(ctx); err != nil {
			c.t.Error(err)
		}
	})
	resign = func() {
		cancel()
		running.Wait()
	}
	c.t.Cleanup(resign)
	advance(reconcileTime)
	return resign
}

func (c *fakeCluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *fakeCluster) decode(text string) client.Object {
	c.t.Helper()
	decoder := serializer.NewCodecFactory(c.Client.Scheme(), serializer.EnableStrict).UniversalDeserializer()
	decoded, _, err := decoder.Decode([]byte(text), nil, nil)
	c.must(err)
	object, _ := decoded.(client.Object)
	return object
}

// create stores an object that is written in YAML. Like update and remove, it then lets the controller react.
func (c *fakeCluster) create(text string) client.Object {
	c.t.Helper()
	object := c.decode(text)
	c.must(c.Client.Create(c.t.Context(), object))
	advance(reconcileTime)
	return object
}

func (c *fakeCluster) createTenant(name, spec string) *v1alpha1.Tenant {
	c.t.Helper()
	tenant, _ := c.create(testworld.Ours("Tenant", name, spec)).(*v1alpha1.Tenant)
	return tenant
}

// createNamespace takes the labels as the inside of a YAML mapping.
func (c *fakeCluster) createNamespace(name, labels string) client.Object {
	c.t.Helper()
	return c.create("apiVersion: v1\nkind: Namespace\nmetadata: {name: " + name + ", labels: {" + labels + "}}")
}

func (c *fakeCluster) update(object client.Object, edit func()) {
	c.t.Helper()
	c.wantExists(object, true)
	edit()
	object.SetGeneration(object.GetGeneration() + 1)
	c.must(c.Client.Update(c.t.Context(), object))
	advance(reconcileTime)
}

func (c *fakeCluster) remove(object client.Object) {
	c.t.Helper()
	c.must(c.Client.Delete(c.t.Context(), object))
	advance(reconcileTime)
}

// wantExists also reads the object, if it exists.
func (c *fakeCluster) wantExists(object client.Object, want bool) {
	c.t.Helper()
	err := c.Client.Get(c.t.Context(), client.ObjectKeyFromObject(object), object)
	c.must(client.IgnoreNotFound(err))
	if exists := !apierrors.IsNotFound(err); exists != want {
		c.t.Fatalf("%T %s: exists is %v, want %v", object, object.GetName(), exists, want)
	}
}

// wantCondition checks a condition's reason, and returns its message. The reason "" stands for no condition.
func (c *fakeCluster) wantCondition(object client.Object, conditionType, reason string) string {
	c.t.Helper()
	c.wantExists(object, true)
	var conditions []metav1.Condition
	switch o := object.(type) {
	case *v1alpha1.Tenant:
		conditions = o.Status.Conditions
	case *v1alpha1.AccessPolicy:
		conditions = o.Status.Conditions
	case *v1alpha1.RegoPolicy:
		conditions = o.Status.Conditions
	case *v1alpha1.RoleTemplate:
		conditions = o.Status.Conditions
	case *v1alpha1.IdentityProvider:
		conditions = o.Status.Conditions
	}
	got := meta.FindStatusCondition(conditions, conditionType)
	if got == nil && reason == "" {
		return ""
	}
	wantTrue := reason == "InEffect" || reason == "NoFailure"
	if got == nil || got.Reason != reason || (got.Status == metav1.ConditionTrue) != wantTrue ||
		got.ObservedGeneration != object.GetGeneration() {
		c.t.Fatalf("%s has the conditions %+v, want %s with the reason %q", object.GetName(), conditions, conditionType,
			reason)
	}
	return got.Message
}

func (c *fakeCluster) wantReady(object client.Object, reason string) string {
	c.t.Helper()
	return c.wantCondition(object, v1alpha1.ConditionReady, reason)
}

func namespace(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
}
