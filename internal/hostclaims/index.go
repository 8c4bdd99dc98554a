package hostclaims

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/lru"

	"github.com/tenantgate/tenantgate/admission/hosts"
)

// maxDeletions bounds memory. A claim for an object whose deletion is forgotten stays until it lapses.
const maxDeletions = 4096

// index is one replica's view of the hosts that stored objects use. It is safe for concurrent use.
type index struct {
	mu    sync.Mutex
	inUse uses[*object]
	feeds map[string]*feed
	// changed is closed and replaced after each change.
	changed chan struct{}
}

// feed is the state of one resource.
type feed struct {
	listed, failed bool
	// reached is the version up to which the index has every event.
	reached uint64
	// lastEvent is the version of the newest write that the index knows. Only this may go into a record's Seen.
	// The version of a list need not be that of an event, so another replica's watch may never reach it.
	lastEvent uint64
	objects   map[string]*object
	// deleted has the UIDs of recently deleted objects.
	deleted *lru.Cache
}

func newIndex() *index {
	x := &index{inUse: newUses[*object](), feeds: map[string]*feed{}, changed: make(chan struct{})}
	for _, resource := range hosts.Resources() {
		x.feeds[resource.String()] = &feed{objects: map[string]*object{}, deleted: lru.New(maxDeletions)}
	}
	return x
}

func (x *index) change(resource schema.GroupResource, apply func(*feed)) {
	x.mu.Lock()
	defer x.mu.Unlock()
	apply(x.feeds[resource.String()])
	close(x.changed)
	x.changed = make(chan struct{})
}

// replace takes a list. It can lower the versions, because the cluster may have been restored from a backup.
func (x *index) replace(resource schema.GroupResource, objects []*object, at uint64) {
	x.change(resource, func(f *feed) {
		for key := range f.objects {
			x.remove(f, key)
		}
		// lastEvent will not include these deletions, so they can no longer settle a claim.
		f.deleted.Clear()
		f.listed, f.failed, f.reached, f.lastEvent = true, false, at, 0
		for _, o := range objects {
			x.put(f, o)
			f.lastEvent = max(f.lastEvent, o.version)
		}
	})
}

// update takes one event of a watch.
func (x *index) update(o *object, exists bool) {
	x.change(o.resource, func(f *feed) {
		x.remove(f, o.key())
		if exists {
			x.put(f, o)
		} else {
			f.deleted.Add(o.uid, nil)
		}
		f.reached, f.lastEvent = max(f.reached, o.version), max(f.lastEvent, o.version)
	})
}

// advance takes a bookmark of a watch.
func (x *index) advance(resource schema.GroupResource, to uint64) {
	x.change(resource, func(f *feed) { f.reached = max(f.reached, to) })
}

// fail makes the index unusable until the resource is listed again.
func (x *index) fail(resource schema.GroupResource) {
	x.change(resource, func(f *feed) { f.failed = true })
}

func (x *index) put(f *feed, o *object) {
	key := o.key()
	f.objects[key] = o
	for _, host := range o.hosts {
		x.inUse = x.inUse.with(host, key, o)
	}
}

func (x *index) remove(f *feed, key string) {
	if old := f.objects[key]; old != nil {
		for _, host := range old.hosts {
			x.inUse = x.inUse.without(host, key)
		}
		delete(f.objects, key)
	}
}

// await waits briefly until each resource is listed and has reached its version in seen.
func (x *index) await(ctx context.Context, seen map[string]uint64) error {
	ctx, cancel := context.WithTimeout(ctx, catchUpWait)
	defer cancel()
	for {
		x.mu.Lock()
		behind, failed, changed := false, false, x.changed
		for resource, f := range x.feeds {
			behind, failed = behind || !f.listed || f.reached < seen[resource], failed || f.failed
		}
		x.mu.Unlock()
		if failed {
			return errBehind
		} else if !behind {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return errBehind
		}
	}
}

// isBehind reports whether the index knows the resource, and has not reached that version of it.
func (x *index) isBehind(resource string, version uint64) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	f := x.feeds[resource]
	return f != nil && f.reached < version
}

// settle drops the claims whose outcome the index has, and raises Seen to match. It returns the hosts in use at the
// same instant.
func (x *index) settle(rec *record) uses[*object] {
	x.mu.Lock()
	defer x.mu.Unlock()
	rec.Claims = slices.DeleteFunc(rec.Claims, x.hasOutcome)
	for resource, f := range x.feeds {
		rec.raise(resource, f.lastEvent)
	}
	return x.inUse
}

// hasOutcome reports whether the claim's write is in the index, or can no longer be stored. An update is stored only on
// top of its base version. If another write came first, the API server sends the update to admission again.
func (x *index) hasOutcome(c claim) bool {
	f := x.feeds[c.Resource]
	if f == nil || c.UID == "" {
		return false
	}
	if o := f.objects[keyOf(c.Resource, c.Namespace, c.Name)]; o != nil && o.uid == c.UID {
		return o.version > c.Base
	}
	_, deleted := f.deleted.Get(c.UID)
	return deleted
}
