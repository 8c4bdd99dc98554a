package ledger

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// observer records how much quota each watched object uses, and keeps nothing else of the object. One lock guards all
// fields, so that the usage always matches the resource versions in reached.
type observer struct {
	// markDirty is called for each tenant whose usage may have changed.
	markDirty func(tenant string)

	mu sync.Mutex
	// reached holds the latest resourceVersion that was seen for each resource.
	reached map[string]uint64
	// namespaces has an entry for each namespace that exists, or that still contains a counted object.
	namespaces map[string]*namespace
	// spaces holds the namespaces of each tenant, by name.
	spaces map[string]map[string]*namespace
	// shared saves memory: objects with equal usage share one map.
	shared map[usageKey]quota.Amounts
	// deleted and deletedEarlier hold the version of each recent deletion. They are rotated, so that an entry stays for
	// at least one requestDeadline.
	deleted, deletedEarlier map[types.UID]uint64
	rotated                 time.Time
}

func newObserver(markDirty func(string)) *observer {
	return &observer{
		markDirty: markDirty, reached: map[string]uint64{}, shared: map[usageKey]quota.Amounts{},
		namespaces: map[string]*namespace{}, spaces: map[string]map[string]*namespace{},
	}
}

func version(text string) uint64 {
	number, _ := strconv.ParseUint(text, 10, 64) // an object from a policy file has no version
	return number
}

// locate returns the namespace that an object is counted in. A Namespace is counted in itself, and a tenant's own
// cluster-scoped object in a made-up namespace of that tenant's.
func locate(resource schema.GroupResource, object metav1.Object) (namespace string, key objectKey) {
	key = objectKey{unique.Make(resource.String()), object.GetName()}
	if key.isNamespace() {
		return key.name, key
	}
	if owner := tenancy.OwnerOf(resource, key.name); owner != "" && object.GetNamespace() == "" {
		return clusterScoped + owner, key
	}
	return object.GetNamespace(), key
}

// update applies one watch event. replace must have been called for the resource before.
func (o *observer) update(resource schema.GroupResource, object metav1.Object, exists bool) {
	seen := o.summarize(resource, object)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.reached[resource.String()] = version(object.GetResourceVersion())
	if exists {
		o.put(resource, seen)
		return
	}
	o.drop(locate(resource, object))
	if time.Since(o.rotated) > requestDeadline {
		o.deleted, o.deletedEarlier, o.rotated = map[types.UID]uint64{}, o.deleted, time.Now()
	}
	o.deleted[object.GetUID()] = version(object.GetResourceVersion())
}

// replace sets all objects of a resource, from a list at the given version.
func (o *observer) replace(resource schema.GroupResource, objects []metav1.Object, at uint64) {
	summaries := make([]*summary, len(objects))
	for i, object := range objects {
		summaries[i] = o.summarize(resource, object)
	}
	// In this order, each object is appended to its namespace's list.
	slices.SortFunc(summaries, func(a, b *summary) int { return strings.Compare(a.Name, b.Name) })
	o.mu.Lock()
	defer o.mu.Unlock()
	o.forget(resource)
	for _, seen := range summaries {
		o.put(resource, seen)
	}
	o.reached[resource.String()] = at
	if owner := tenancy.OwnerOf(resource, ""); owner != "" {
		o.markDirty(owner) // one tenant's new CRD must not cause work for all
		return
	}
	for tenant := range o.spaces { // a tenant with no such objects needs its count of zero too
		o.markDirty(tenant)
	}
}

func (o *observer) forget(resource schema.GroupResource) {
	name := unique.Make(resource.String())
	for namespaceName, in := range o.namespaces {
		before := len(in.objects)
		in.objects = slices.DeleteFunc(in.objects, func(object counted) bool { return object.resource == name })
		if len(in.objects) < before {
			o.changed(namespaceName, in, name.Value() == quota.Namespaces)
		}
	}
}

// end forgets a resource that is no longer watched.
func (o *observer) end(resource schema.GroupResource) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.forget(resource)
	delete(o.reached, resource.String())
}

func (o *observer) put(resource schema.GroupResource, seen *summary) {
	name, key := locate(resource, seen)
	if name == "" {
		return // the cluster's own CRDs and volumes count for nobody
	} else if key.isNamespace() {
		o.drop(name, key) // it may have moved to another tenant
	}
	in := o.namespaces[name]
	if in == nil {
		in = &namespace{}
		o.namespaces[name] = in
	}
	in.put(counted{key, hashOf(seen.UID), version(seen.ResourceVersion), seen.usage})
	tenant, isOwn := strings.CutPrefix(name, clusterScoped)
	if !isOwn {
		tenant = seen.tenant
	}
	if (isOwn || key.isNamespace()) && tenant != "" {
		in.tenant = tenant
		if o.spaces[in.tenant] == nil {
			o.spaces[in.tenant] = map[string]*namespace{}
		}
		o.spaces[in.tenant][name] = in
	}
	o.changed(name, in, false)
}

func (o *observer) drop(name string, key objectKey) {
	if in := o.namespaces[name]; in != nil {
		in.drop(key)
		o.changed(name, in, key.isNamespace())
	}
}

// changed tells the namespace's tenant about a change, and removes the entries that are no longer needed.
func (o *observer) changed(name string, in *namespace, isGone bool) {
	if in.tenant != "" {
		o.markDirty(in.tenant)
	}
	if isGone || len(in.objects) == 0 {
		delete(o.spaces[in.tenant], name)
		if len(o.spaces[in.tenant]) == 0 {
			delete(o.spaces, in.tenant)
		}
		in.tenant = ""
	}
	if len(in.objects) == 0 {
		delete(o.namespaces, name)
	}
}

// observe returns a tenant's objects, and the recent deletions of objects that have one of the reservations.
// Only an object that has a reservation gets its UID.
func (o *observer) observe(tenant string, reservations []quota.Reservation) quota.Observation {
	o.mu.Lock()
	defer o.mu.Unlock()
	seen := quota.Observation{
		Reached: maps.Clone(o.reached), Objects: map[quota.Slot]quota.Object{}, Deleted: map[types.UID]uint64{},
	}
	reserved := make(map[uint64]types.UID, len(reservations))
	for _, r := range reservations {
		reserved[hashOf(r.UID)] = r.UID
	}
	for name, in := range o.spaces[tenant] {
		for _, object := range in.objects {
			seen.Objects[object.slot(name)] = quota.Object{
				UID: reserved[object.uid], Version: object.version, Usage: object.usage,
			}
		}
	}
	for _, r := range reservations {
		if at := max(o.deleted[r.UID], o.deletedEarlier[r.UID]); at > 0 {
			seen.Deleted[r.UID] = at
		}
	}
	return seen
}
