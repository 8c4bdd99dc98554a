package copies

import (
	"context"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/yaml"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/internal/state/cluster"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// testNamespace belongs to the tenant acme. It is the only namespace whose objects the fake cluster holds.
const testNamespace = "acme-web"

var configMapKind = corev1.SchemeGroupVersion.WithKind("ConfigMap")

// fakeCluster is an API server whose informers deliver only when the test says so. client-go's fake dynamic client
// would not do: it has no UIDs, resourceVersions, generated names, dry runs or immutable fields.
type fakeCluster struct {
	t      *testing.T
	store  *state.Store
	keeper *Keeper

	// objects is keyed by "Kind/name".
	objects map[string]*unstructured.Unstructured
	version int
	// admit, if set, may change or reject each created or updated object, like an admission webhook.
	admit func(*unstructured.Unstructured) error
	// writes lists the successful writes since the last check, such as "create Role/reader".
	writes []string

	watches  map[schema.GroupVersionKind]cluster.KindWatch
	cached   map[types.UID]*unstructured.Unstructured
	unsynced bool
}

func newFakeCluster(t *testing.T) *fakeCluster {
	c := &fakeCluster{
		t: t, store: state.New(tenancy.Options{}, nil, slog.New(slog.DiscardHandler)),
		objects: map[string]*unstructured.Unstructured{},
	}
	c.store.Put(acme())
	c.store.Put(namespaceOf("acme", v1alpha1.Home("acme")))
	c.store.Put(namespaceOf("acme", testNamespace))
	c.startTerm()
	return c
}

func acme() *v1alpha1.Tenant {
	return &v1alpha1.Tenant{
		ObjectMeta: metav1.ObjectMeta{Name: "acme"},
		Spec:       v1alpha1.TenantSpec{Owners: []v1alpha1.Subject{{Kind: v1alpha1.UserKind, Name: "alice"}}},
	}
}

func namespaceOf(tenant, name string) *corev1.Namespace {
	return &corev1.Namespace{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1alpha1.TenantKey: tenant}},
	}
}

// startTerm replaces the Keeper, as a change of leader does.
func (c *fakeCluster) startTerm() {
	c.watches, c.cached = map[schema.GroupVersionKind]cluster.KindWatch{}, nil
	c.keeper = Start(c.t.Context(), c,
		[]schema.GroupVersionKind{roleKind, bindingKind, policyKind, quotaKind, configMapKind, secretKind})
	c.keeper.SystemSecret = c.store.SystemSecret
}

func (c *fakeCluster) parse(text string) *unstructured.Unstructured {
	c.t.Helper()
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), object); err != nil {
		c.t.Fatal(err)
	}
	return object
}

// publish stores the object as a published one in the system's home.
func (c *fakeCluster) publish(text string) *tenancy.Published {
	c.t.Helper()
	object := c.parse(text)
	object.SetNamespace(v1alpha1.SystemHome)
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{v1alpha1.PublishedAnnotation: "true"}))
	source := &tenancy.Published{Unstructured: object}
	c.store.Put(source)
	return source
}

func idOf(object *unstructured.Unstructured) string { return object.GetKind() + "/" + object.GetName() }

// put stores an object as somebody other than the Keeper would.
func (c *fakeCluster) put(object *unstructured.Unstructured) *unstructured.Unstructured {
	c.version++
	object = object.DeepCopy()
	object.SetNamespace(testNamespace)
	object.SetResourceVersion(strconv.Itoa(c.version))
	object.SetUID(types.UID(strconv.Itoa(c.version)))
	if old := c.objects[idOf(object)]; old != nil {
		object.SetUID(old.GetUID())
	}
	c.objects[idOf(object)] = object
	return object.DeepCopy()
}

func (c *fakeCluster) get(id string) *unstructured.Unstructured {
	c.t.Helper()
	if c.objects[id] == nil {
		c.t.Fatalf("%s does not exist", id)
	}
	return c.objects[id].DeepCopy()
}

// wantField compares a field of a stored object with YAML.
func (c *fakeCluster) wantField(id, path, want string) {
	c.t.Helper()
	got, _, _ := unstructured.NestedFieldNoCopy(c.get(id).Object, strings.Split(path, ".")...)
	if !equality.Semantic.DeepEqual(got, c.parse("{kind: Value, value: " + want + "}").Object["value"]) {
		c.t.Errorf("%s of %s: got %v, want %s", path, id, got, want)
	}
}

// deliver lets the informers catch up.
func (c *fakeCluster) deliver() {
	before := c.cached
	c.cached = map[types.UID]*unstructured.Unstructured{}
	for _, stored := range c.objects {
		watch := c.watches[stored.GroupVersionKind()]
		if c.matches(stored, metav1.ListOptions{LabelSelector: watch.LabelSelector}) {
			object := stored.DeepCopy()
			watch.Trim(object)
			c.cached[object.GetUID()] = object
			watch.Deliver(object, true)
		}
	}
	for uid, object := range before {
		if c.cached[uid] == nil {
			c.watches[object.GroupVersionKind()].Deliver(object, false)
		}
	}
}

func (c *fakeCluster) matches(object *unstructured.Unstructured, options metav1.ListOptions) bool {
	selector, err := labels.Parse(options.LabelSelector)
	if err != nil {
		c.t.Fatal(err)
	}
	return selector.Matches(labels.Set(object.GetLabels())) &&
		fields.ParseSelectorOrDie(options.FieldSelector).Matches(fields.Set{"metadata.name": object.GetName()})
}

// keep runs the Keeper with an up-to-date cache, and checks that it succeeds with exactly these writes.
func (c *fakeCluster) keep(wantWrites ...string) {
	c.t.Helper()
	c.deliver()
	c.keepWithStaleCache(wantWrites...)
}

func (c *fakeCluster) keepWithStaleCache(wantWrites ...string) {
	c.t.Helper()
	if err := c.run(wantWrites); err != nil {
		c.t.Fatal(err)
	}
}

// keepFails is keep for a run that writes nothing, and whose error must contain wantErr.
func (c *fakeCluster) keepFails(wantErr string) {
	c.t.Helper()
	c.deliver()
	if err := c.run(nil); err == nil || !strings.Contains(err.Error(), wantErr) {
		c.t.Fatalf("got the error %v, want %q", err, wantErr)
	}
}

func (c *fakeCluster) run(wantWrites []string) error {
	c.t.Helper()
	c.writes = nil
	err := c.keeper.Keep(c.t.Context(), c.store.Latest(), testNamespace)
	if fault := c.keeper.Fault(testNamespace); !slices.Equal(c.writes, wantWrites) || (fault == nil) != (err == nil) {
		c.t.Fatalf("got the writes %q, the error %v and the fault %v; want %q", c.writes, err, fault, wantWrites)
	}
	return err
}

func (c *fakeCluster) WatchKind(_ context.Context, watch cluster.KindWatch) toolscache.InformerSynced {
	c.watches[watch.Kind] = watch
	return func() bool { return !c.unsynced }
}

func (c *fakeCluster) ResourceOf(
	_ context.Context, kind schema.GroupVersionKind,
) (dynamic.NamespaceableResourceInterface, error) {
	return fakeResource{cluster: c, kind: kind}, nil
}

type fakeResource struct {
	dynamic.ResourceInterface
	cluster *fakeCluster
	kind    schema.GroupVersionKind
}

func (r fakeResource) Namespace(name string) dynamic.ResourceInterface {
	if name != testNamespace {
		r.cluster.t.Fatalf("the Keeper used namespace %q", name)
	}
	return r
}

func (r fakeResource) admit(object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	object = object.DeepCopy()
	if r.cluster.admit == nil {
		return object, nil
	}
	return object, r.cluster.admit(object)
}

func (r fakeResource) Create(
	_ context.Context, object *unstructured.Unstructured, options metav1.CreateOptions, _ ...string,
) (*unstructured.Unstructured, error) {
	object, err := r.admit(object)
	if object.GetName() == "" {
		object.SetName(object.GetGenerateName() + "random")
	}
	switch {
	case err != nil:
		return nil, err
	case r.cluster.objects[idOf(object)] != nil:
		return nil, apierrors.NewAlreadyExists(schema.GroupResource{}, object.GetName())
	case len(options.DryRun) > 0:
		return object, nil
	}
	r.cluster.writes = append(r.cluster.writes, "create "+idOf(object))
	return r.cluster.put(object), nil
}

func (r fakeResource) Update(
	_ context.Context, object *unstructured.Unstructured, _ metav1.UpdateOptions, _ ...string,
) (*unstructured.Unstructured, error) {
	object, err := r.admit(object)
	switch old := r.cluster.objects[idOf(object)]; {
	case err != nil:
		return nil, err
	case old == nil:
		return nil, apierrors.NewNotFound(schema.GroupResource{}, object.GetName())
	case old.GetResourceVersion() != object.GetResourceVersion():
		return nil, apierrors.NewConflict(schema.GroupResource{}, object.GetName(), nil)
	case !equality.Semantic.DeepEqual(old.Object["roleRef"], object.Object["roleRef"]):
		return nil, apierrors.NewInvalid(r.kind.GroupKind(), object.GetName(), nil)
	}
	r.cluster.writes = append(r.cluster.writes, "update "+idOf(object))
	return r.cluster.put(object), nil
}

func (r fakeResource) Delete(_ context.Context, name string, options metav1.DeleteOptions, _ ...string) error {
	id := r.kind.Kind + "/" + name
	switch old := r.cluster.objects[id]; {
	case old == nil:
		return apierrors.NewNotFound(schema.GroupResource{}, name)
	case options.Preconditions != nil && *options.Preconditions.UID != old.GetUID():
		return apierrors.NewConflict(schema.GroupResource{}, name, nil)
	}
	delete(r.cluster.objects, id)
	r.cluster.writes = append(r.cluster.writes, "delete "+id)
	return nil
}

func (r fakeResource) List(_ context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	list := &unstructured.UnstructuredList{}
	for _, object := range r.cluster.objects {
		if object.GroupVersionKind() == r.kind && r.cluster.matches(object, options) {
			list.Items = append(list.Items, *object.DeepCopy())
		}
	}
	return list, nil
}
