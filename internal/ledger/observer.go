package ledger

import (
	"maps"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// observer records how much quota each watched object uses, and keeps nothing else of the object. One lock guards all
// fields, so that the usage always matches the resource versions in reached.
type observer struct {
	// markDirty is called for each tenant whose usage may have changed.
	markDirty func(tenant string)

	mu sync.Mutex
	// reached holds the latest resourceVersion that was seen for each resource.
	reached map[string]uint64
	// namespaces holds the Namespace objects, and objects holds all others by namespace. Keeping them apart saves a map
	// for each namespace that contains no counted object.
	namespaces map[string]quota.Object
	objects    map[string]map[quota.Slot]quota.Object
	// tenants and spaces map namespaces to tenants and back.
	tenants map[string]string
	spaces  map[string]map[string]bool
	// shared saves memory: objects with equal usage share one map.
	shared map[usageKey]quota.Amounts
	// deleted and deletedEarlier hold the version of each recent deletion. They are rotated, so that an entry stays for
	// at least one requestDeadline.
	deleted, deletedEarlier map[types.UID]uint64
	rotated                 time.Time
}

func newObserver(markDirty func(string)) *observer {
	return &observer{
		markDirty: markDirty, reached: map[string]uint64{}, objects: map[string]map[quota.Slot]quota.Object{},
		namespaces: map[string]quota.Object{},
		shared:     map[usageKey]quota.Amounts{},
		tenants:    map[string]string{}, spaces: map[string]map[string]bool{},
	}
}

func version(text string) uint64 {
	number, _ := strconv.ParseUint(text, 10, 64) // an object from a policy file has no version
	return number
}

func locate(resource schema.GroupResource, object metav1.Object) (namespace string, slot quota.Slot) {
	slot = quota.Slot{Resource: resource.String(), Namespace: object.GetNamespace(), Name: object.GetName()}
	if slot.Resource == quota.Namespaces {
		return slot.Name, slot
	}
	return slot.Namespace, slot
}

// update applies one watch event. replace must have been called for the resource before.
func (o *observer) update(resource schema.GroupResource, object metav1.Object, exists bool) {
	usage := quota.Usage(resource, object)
	o.mu.Lock()
	defer o.mu.Unlock()
	namespace, slot := locate(resource, object)
	o.reached[slot.Resource] = version(object.GetResourceVersion())
	if exists {
		o.put(resource, object, usage)
		return
	}
	o.drop(namespace, slot)
	if time.Since(o.rotated) > requestDeadline {
		o.deleted, o.deletedEarlier, o.rotated = map[types.UID]uint64{}, o.deleted, time.Now()
	}
	o.deleted[object.GetUID()] = o.reached[slot.Resource]
}

// replace sets all objects of a resource, from a list at the given version.
func (o *observer) replace(resource schema.GroupResource, objects []metav1.Object, at uint64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.forget(resource)
	for _, object := range objects {
		o.put(resource, object, quota.Usage(resource, object))
	}
	o.reached[resource.String()] = at
	for tenant := range o.spaces { // a tenant with no such objects needs its count of zero too
		o.markDirty(tenant)
	}
}

func (o *observer) forget(resource schema.GroupResource) {
	name := resource.String()
	if name == quota.Namespaces {
		for namespace := range o.namespaces {
			o.drop(namespace, quota.Slot{Resource: name, Name: namespace})
		}
	}
	for namespace, objects := range o.objects {
		for slot := range objects {
			if slot.Resource == name {
				o.drop(namespace, slot)
			}
		}
	}
}

func (o *observer) put(resource schema.GroupResource, object metav1.Object, usage quota.Amounts) {
	namespace, slot := locate(resource, object)
	o.drop(namespace, slot)
	seen := quota.Object{
		UID: object.GetUID(), Version: version(object.GetResourceVersion()), Usage: o.share(resource, usage),
	}
	if tenant, labelled := object.GetLabels()[v1alpha1.TenantKey]; labelled && slot.Resource == quota.Namespaces {
		o.tenants[namespace] = tenant
		if o.spaces[tenant] == nil {
			o.spaces[tenant] = map[string]bool{}
		}
		o.spaces[tenant][namespace] = true
	}
	switch {
	case slot.Resource == quota.Namespaces:
		o.namespaces[namespace] = seen
	case o.objects[namespace] == nil:
		o.objects[namespace] = map[quota.Slot]quota.Object{slot: seen}
	default:
		o.objects[namespace][slot] = seen
	}
	if tenant, ok := o.tenants[namespace]; ok {
		o.markDirty(tenant)
	}
}

// usageKey identifies a usage that consists only of a count and a size. Sizes are rounded, so there are few keys.
type usageKey struct {
	resource schema.GroupResource
	names    int
	size     int64
}

func (o *observer) share(resource schema.GroupResource, usage quota.Amounts) quota.Amounts {
	if needsFullObject(resource) && !v1alpha1.IsPolicyResource(resource) {
		return usage
	}
	size := usage[corev1.ResourceName(v1alpha1.BytesPrefix+resource.String())]
	key := usageKey{resource, len(usage), size.Value()}
	if o.shared[key] == nil {
		o.shared[key] = usage
	}
	return o.shared[key]
}

// needsFullObject reports whether the quota needs more than an object's metadata.
func needsFullObject(resource schema.GroupResource) bool {
	_, onlyCounted := quota.NewObject(resource).(*metav1.PartialObjectMetadata)
	return !onlyCounted
}

func (o *observer) drop(namespace string, slot quota.Slot) {
	delete(o.objects[namespace], slot)
	if len(o.objects[namespace]) == 0 {
		delete(o.objects, namespace)
	}
	if slot.Resource == quota.Namespaces {
		delete(o.namespaces, namespace)
	}
	tenant, ok := o.tenants[namespace]
	if !ok {
		return
	}
	o.markDirty(tenant)
	if slot.Resource == quota.Namespaces {
		delete(o.tenants, namespace)
		delete(o.spaces[tenant], namespace)
		if len(o.spaces[tenant]) == 0 {
			delete(o.spaces, tenant)
		}
	}
}

// observe returns a tenant's objects, and the recent deletions of objects that have one of the reservations.
func (o *observer) observe(tenant string, reservations []quota.Reservation) quota.Observation {
	o.mu.Lock()
	defer o.mu.Unlock()
	seen := quota.Observation{
		Reached: maps.Clone(o.reached), Objects: map[quota.Slot]quota.Object{}, Deleted: map[types.UID]uint64{},
	}
	for namespace := range o.spaces[tenant] {
		seen.Objects[quota.Slot{Resource: quota.Namespaces, Name: namespace}] = o.namespaces[namespace]
		maps.Copy(seen.Objects, o.objects[namespace])
	}
	for _, r := range reservations {
		if at := max(o.deleted[r.UID], o.deletedEarlier[r.UID]); at > 0 {
			seen.Deleted[r.UID] = at
		}
	}
	return seen
}
