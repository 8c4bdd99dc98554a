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

// A failing watch can get its 200 first, so one counts only after this long.
const settleTime = time.Second

// contact knows since when a kind has had no open watch. Informers retry for
// ever without saying so, and a quiet kind has no events to go by. A dead
// connection is closed by client-go's HTTP/2 pings within 45 seconds.
type contact struct {
	limit time.Duration
	// oldest is the longest gap under way in a vital kind, or nil.
	oldest atomic.Pointer[gap]

	mu    sync.Mutex
	kinds []*health
}

// health is how one kind's informer is doing. Its contact's lock guards it.
type health struct {
	contact *contact
	name    string
	// sample names the kind to the store. It is nil for a vital kind, on which every review depends.
	sample metav1.Object
	synced func() bool

	open int
	lost time.Time
	// failure is that of the last list or watch, or nil.
	failure error
	// absent is set while the API server has no such kind, so that it has no objects either.
	absent bool
}

type gap struct {
	kind  *health
	since time.Time
}

func newContact(limit time.Duration) *contact { return &contact{limit: limit} }

func (c *contact) add(name string, sample metav1.Object) *health {
	c.mu.Lock()
	defer c.mu.Unlock()
	h := &health{contact: c, name: name, sample: sample, synced: func() bool { return false }, lost: time.Now()}
	c.kinds = append(c.kinds, h)
	return h
}

func (c *contact) all() []*health {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.kinds)
}

// check returns an error while a vital kind is too old to trust.
func (c *contact) check() error {
	if gap := c.oldest.Load(); gap != nil && time.Since(gap.since) >= c.limit {
		return fmt.Errorf("%w: no watch on %s since %s", tenancy.ErrNotLoaded, gap.kind.name, timestamp(gap.since))
	}
	return nil
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// unsynced names the vital kinds that have not been listed yet.
func (c *contact) unsynced() string {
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
	c.contact.mu.Lock()
	defer c.contact.mu.Unlock()
	for _, h := range c.contact.kinds {
		if h.open == 0 {
			age = max(age, time.Since(h.lost))
		}
	}
	return age
}

// update changes a kind's health under the lock.
func (h *health) update(change func()) {
	c := h.contact
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	var oldest *gap
	for _, kind := range c.kinds {
		if kind.sample == nil && kind.open == 0 && (oldest == nil || kind.lost.Before(oldest.since)) {
			oldest = &gap{kind, kind.lost}
		}
	}
	c.oldest.Store(oldest)
}

// read returns a copy that needs no lock.
func (h *health) read() health {
	h.contact.mu.Lock()
	defer h.contact.mu.Unlock()
	return *h
}

func (h *health) isSynced() bool { return h.read().synced() }

func (h *health) count(delta int) { h.update(func() { h.open, h.lost = h.open+delta, time.Now() }) }

// fault says why the kind's objects cannot be trusted, or returns nil.
func (h *health) fault() error {
	now := h.read()
	const advice = "mend what serves the kind, or tenantgate's right to list and watch it"
	switch {
	case !now.synced() && now.failure == nil:
		return fmt.Errorf("its first list has not ended; if that lasts, %s", advice)
	case !now.synced():
		return fmt.Errorf("it cannot be listed: %.300v; %s", now.failure, advice)
	case now.open == 0 && time.Since(now.lost) >= h.contact.limit:
		return fmt.Errorf("it has had no watch since %s; %s", timestamp(now.lost), advice)
	}
	return nil
}

// track counts a watch for as long as it is open.
func (h *health) track(w watch.Interface) watch.Interface {
	counted := make(chan struct{})
	settling := time.AfterFunc(settleTime, func() {
		h.count(+1)
		close(counted)
	})
	return trackedWatch{w, sync.OnceFunc(func() {
		if !settling.Stop() {
			<-counted
			h.count(-1)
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
