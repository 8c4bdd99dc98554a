package ledger

import (
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tenantgate/tenantgate/admission/quota"
	watching "github.com/tenantgate/tenantgate/internal/state/cluster"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// observer records how much quota each watched object uses, and keeps nothing else of the object. One lock guards all
// its maps, so that the usage always matches the resource versions in reached.
type observer struct {
	// markDirty is called for each tenant whose usage may have changed.
	markDirty func(tenant string)
	usages    watching.AmountsPool

	mu sync.Mutex
	// reached holds the latest resourceVersion that was seen for each resource.
	reached map[string]uint64
	// namespaces has an entry for each namespace that exists, or that still contains a counted object.
	namespaces map[string]*namespace
	// spaces holds the namespaces of each tenant, by name.
	spaces map[string]map[string]*namespace
	// deleted and deletedEarlier hold the version of each recent deletion. They are rotated, so that an entry stays for
	// at least one requestDeadline.
	deleted, deletedEarlier map[types.UID]uint64
	rotated                 time.Time
}

func newObserver(markDirty func(string)) *observer {
	return &observer{
		markDirty: markDirty, reached: map[string]uint64{},
		namespaces: map[string]*namespace{}, spaces: map[string]map[string]*namespace{},
	}
}

func version(text string) uint64 {
	number, _ := strconv.ParseUint(text, 10, 64) // an object from a policy file has no version
	return number
}

// update applies one watch event. replace must have been called for the resource before.
func (o *observer) update(resource schema.GroupResource, object metav1.Object, exists bool) {
	seen := o.summarize(resource, object)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.reached[resource.String()] = seen.version
	if exists {
		o.put(seen)
		return
	}
	o.drop(seen.countedIn, seen.objectKey)
	if time.Since(o.rotated) > requestDeadline {
		o.deleted, o.deletedEarlier, o.rotated = map[types.UID]uint64{}, o.deleted, time.Now()
	}
	o.deleted[object.GetUID()] = seen.version
}

// replace sets all objects of a resource, from a list at the given version.
func (o *observer) replace(resource schema.GroupResource, summaries []summary, at uint64) {
	// In this order, each object is appended to its namespace's list.
	slices.SortFunc(summaries, byName)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.forget(resource)
	for _, seen := range summaries {
		o.put(seen)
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

func (o *observer) put(seen summary) {
	name := seen.countedIn
	if name == "" {
		return
	} else if seen.isNamespace() {
		o.drop(name, seen.objectKey) // it may have moved to another tenant
	}
	in := o.namespaces[name]
	if in == nil {
		in = &namespace{}
		o.namespaces[name] = in
	}
	in.put(seen.counted)
	if seen.tenant != "" {
		in.tenant = seen.tenant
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
