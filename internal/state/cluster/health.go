package cluster

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// minWatchAge is how long a watch must stay open before it counts as healthy. A watch can fail just after its 200.
const minWatchAge = time.Second

// watchHealth tracks how long each kind has been without an open watch. Nothing else reveals stale data: informers
// retry silently, and a kind that does not change sends no events. client-go's HTTP/2 pings close a dead connection
// within 45 seconds.
type watchHealth struct {
	limit time.Duration
	// oldest is the longest ongoing outage of a vital kind, or nil.
	oldest atomic.Pointer[outage]

	mu    sync.Mutex
	kinds []*kindHealth
}

// kindHealth is the state of one kind's informer. The lock of its watchHealth guards it.
type kindHealth struct {
	watchHealth *watchHealth
	name        string
	// sample identifies the kind to the store. It is nil for a vital kind, which is one that every review depends on.
	sample metav1.Object
	synced func() bool

	// open is the number of open watches, and lastChange is when it last changed.
	open       int
	lastChange time.Time
	// failure is the error of the last list, or nil.
	failure error
	// absent is set while the API server does not serve the kind, which then has no objects.
	absent bool
}

type outage struct {
	kind  *kindHealth
	since time.Time
}

func newWatchHealth(limit time.Duration) *watchHealth { return &watchHealth{limit: limit} }

func (c *watchHealth) add(name string, sample metav1.Object) *kindHealth {
	c.mu.Lock()
	defer c.mu.Unlock()
	h := &kindHealth{
		watchHealth: c, name: name, sample: sample, synced: func() bool { return false }, lastChange: time.Now(),
	}
	c.kinds = append(c.kinds, h)
	return h
}

func (c *watchHealth) all() []*kindHealth {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.kinds)
}

// check returns an error if a vital kind has had no watch for too long.
func (c *watchHealth) check() error {
	if oldest := c.oldest.Load(); oldest != nil && time.Since(oldest.since) >= c.limit {
		return fmt.Errorf("%w: no watch on %s since %s", tenancy.ErrNotLoaded, oldest.kind.name,
			timestamp(oldest.since))
	}
	return nil
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// unsynced names the vital kinds that have not been listed yet.
func (c *watchHealth) unsynced() string {
	names := map[string]bool{}
	for _, h := range c.all() {
		if h.sample == nil && !h.isSynced() {
			names[h.name] = true
		}
	}
	return strings.Join(slices.Sorted(maps.Keys(names)), ", ")
}

// Age returns how long the snapshot may have been out of date. It is 0 while every watch is open.
func (c *Cluster) Age() (age time.Duration) {
	c.watchHealth.mu.Lock()
	defer c.watchHealth.mu.Unlock()
	for _, h := range c.watchHealth.kinds {
		if h.open == 0 {
			age = max(age, time.Since(h.lastChange))
		}
	}
	return age
}

// update changes a kind's health under the lock.
func (h *kindHealth) update(change func()) {
	c := h.watchHealth
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	var oldest *outage
	for _, kind := range c.kinds {
		if kind.sample == nil && kind.open == 0 && (oldest == nil || kind.lastChange.Before(oldest.since)) {
			oldest = &outage{kind, kind.lastChange}
		}
	}
	c.oldest.Store(oldest)
}

// read returns a copy that needs no lock.
func (h *kindHealth) read() kindHealth {
	h.watchHealth.mu.Lock()
	defer h.watchHealth.mu.Unlock()
	return *h
}

func (h *kindHealth) isSynced() bool { return h.read().synced() }

func (h *kindHealth) addWatches(delta int) {
	h.update(func() { h.open, h.lastChange = h.open+delta, time.Now() })
}

// fault returns the reason why the kind's cached objects cannot be used, or nil.
func (h *kindHealth) fault() error {
	now := h.read()
	const advice = "check the API that serves the kind, and tenantgate's permission to list and watch it"
	switch {
	case !now.synced() && now.failure == nil:
		return fmt.Errorf("its first list has not finished; if this persists, %s", advice)
	case !now.synced():
		return fmt.Errorf("it cannot be listed: %.300s; %s", now.failure.Error(), advice)
	case now.open == 0 && time.Since(now.lastChange) >= h.watchHealth.limit:
		return fmt.Errorf("it has had no watch since %s; %s", timestamp(now.lastChange), advice)
	}
	return nil
}

// track counts a watch for as long as it is open.
func (h *kindHealth) track(w watch.Interface) watch.Interface {
	counted := make(chan struct{})
	settling := time.AfterFunc(minWatchAge, func() {
		h.addWatches(+1)
		close(counted)
	})
	return trackedWatch{w, sync.OnceFunc(func() {
		if !settling.Stop() {
			<-counted
			h.addWatches(-1)
		}
	})}
}

type trackedWatch struct {
	watch.Interface
	ended func()
}

func (w trackedWatch) Stop() {
	w.ended()
	w.Interface.Stop()
}
