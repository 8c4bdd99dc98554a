package ledger

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

var (
	namespaceResource = corev1.Resource("namespaces")
	bindingResource   = rbacv1.Resource("rolebindings")
)

func namespaceOf(tenant, name string) *corev1.Namespace {
	return &corev1.Namespace{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1alpha1.TenantKey: tenant}},
	}
}

func bindingIn(namespace, name string) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, UID: uuid.NewUUID()}}
}

func TestObjectsFollowTheirNamespace(t *testing.T) {
	o := newObserver(func(string) {})
	expect := func(tenant string, want ...string) {
		t.Helper()
		var got []string
		for slot := range maps.Keys(o.observe(tenant, nil).Objects) {
			got = append(got, slot.Namespace+"/"+slot.Name)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%s has %q, want %q", tenant, got, want)
		}
	}
	o.list(bindingResource, []metav1.Object{bindingIn("web", "b"), bindingIn("web", "a")}, 1)
	expect("acme")
	o.list(namespaceResource, []metav1.Object{namespaceOf("acme", "web")}, 2)
	expect("acme", "/web", "web/a", "web/b")

	o.update(namespaceResource, namespaceOf("globex", "web"), true)
	o.update(bindingResource, bindingIn("web", "a"), false)
	expect("acme")
	expect("globex", "/web", "web/b")

	o.list(namespaceResource, nil, 3)
	expect("globex")
	o.list(bindingResource, nil, 4)
	if len(o.namespaces)+len(o.spaces) > 0 {
		t.Errorf("entries are left: %v, %v", o.namespaces, o.spaces)
	}
}

// The leader counts every namespace and RoleBinding of the cluster, so its memory depends on this figure.
func TestObserverKeepsLittleOfASmallNamespace(t *testing.T) {
	const namespaces, maxBytesEach = 10_000, 450
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc) //nolint:gosec // a test's heap is small
	}
	before, o := heap(), newObserver(func(string) {})
	for i := range namespaces {
		name := fmt.Sprint("namespace-", i)
		o.update(namespaceResource, namespaceOf(fmt.Sprint("t", i/5), name), true)
		o.update(bindingResource, bindingIn(name, "readers"), true)
		o.update(bindingResource, bindingIn(name, "writers"), true)
	}
	if each := (heap() - before) / namespaces; each > maxBytesEach {
		t.Errorf("a namespace with two bindings takes %d bytes, want at most %d", each, maxBytesEach)
	}
	if _, known := o.observe("t0", nil).Objects[quota.Slot{Resource: quota.Namespaces, Name: "namespace-0"}]; !known {
		t.Error("the first namespace is not counted")
	}
}

func TestClusterScopedObjectsCountForTheirOwner(t *testing.T) {
	var dirty []string
	o := newObserver(func(tenant string) { dirty = append(dirty, tenant) })
	o.list(namespaceResource, []metav1.Object{namespaceOf("globex", "web")}, 1)
	named := func(name string) metav1.Object { return &metav1.ObjectMeta{Name: name} }
	volumes := corev1.Resource("persistentvolumes")
	o.list(volumes, []metav1.Object{named("a.acme.t.tenantgate.io"), named("pvc-1")}, 2)

	dirty = nil
	plans := schema.GroupResource{Group: "example.com.acme.t.tenantgate.io", Resource: "plans"}
	o.list(plans, []metav1.Object{named("b")}, 3)
	objects := o.observe("acme", nil).Objects
	if _, counted := objects[quota.Slot{Resource: plans.String(), Name: "b"}]; !counted || len(objects) != 2 {
		t.Errorf("acme has %v", objects)
	}
	if o.end(plans); slices.Contains(dirty, "globex") {
		t.Error("acme's CRD has caused work for globex")
	}
	o.update(volumes, named("a.acme.t.tenantgate.io"), false)
	if len(o.namespaces) != 1 || len(o.spaces) != 1 || len(o.reached) != 2 {
		t.Errorf("entries are left: %v, %v, %v", o.namespaces, o.spaces, o.reached)
	}
}
