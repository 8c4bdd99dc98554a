package cluster

import (
	"fmt"
	"io"
	"net/http"
	"path"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// A failing watch can get its 200 first, so one counts only after this long.
const settleTime = time.Second

// contact knows since when a kind has had no open watch. Informers retry for
// ever without saying so, and a quiet kind has no events to go by. A dead
// connection is closed by client-go's HTTP/2 pings within 45 seconds.
type contact struct {
	limit time.Duration
	// oldest is the longest gap under way, or nil.
	oldest atomic.Pointer[gap]

	mu      sync.Mutex
	watches map[string]*watches
}

type watches struct {
	open int
	lost time.Time
}

type gap struct {
	resource string
	since    time.Time
}

func newContact(resources []string, limit time.Duration) *contact {
	c := &contact{limit: limit, watches: map[string]*watches{}}
	for _, resource := range resources {
		c.watches[resource] = &watches{}
	}
	return c
}

// start is called when every kind has been listed.
func (c *contact) start() {
	for resource := range c.watches {
		c.count(resource, 0)
	}
}

func (c *contact) check() error {
	if gap := c.oldest.Load(); gap != nil && time.Since(gap.since) >= c.limit {
		return fmt.Errorf("%w: no watch on %s since %s", tenancy.ErrNotLoaded, gap.resource, gap.since.UTC().Format(time.RFC3339))
	}
	return nil
}

// Age returns how long the snapshot may have been out of date. It is 0 while every watch is open.
func (c *Cluster) Age() time.Duration {
	if gap := c.contact.oldest.Load(); gap != nil {
		return time.Since(gap.since)
	}
	return 0
}

func (c *contact) count(resource string, delta int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watches[resource].open += delta
	c.watches[resource].lost = time.Now()
	var oldest *gap
	for resource, w := range c.watches {
		if w.open == 0 && (oldest == nil || w.lost.Before(oldest.since)) {
			oldest = &gap{resource, w.lost}
		}
	}
	c.oldest.Store(oldest)
}

// observe wraps the informers' transport.
func (c *contact) observe(next http.RoundTripper) http.RoundTripper { return observer{c, next} }

type observer struct {
	contact *contact
	next    http.RoundTripper
}

func (o observer) RoundTrip(request *http.Request) (*http.Response, error) {
	reply, err := o.next.RoundTrip(request)
	resource := path.Base(request.URL.Path)
	if err != nil || reply.StatusCode != http.StatusOK || request.URL.Query().Get("watch") != "true" || o.contact.watches[resource] == nil {
		return reply, err
	}
	counted := make(chan struct{})
	settling := time.AfterFunc(settleTime, func() {
		o.contact.count(resource, +1)
		close(counted)
	})
	reply.Body = &watchBody{reply.Body, sync.OnceFunc(func() {
		if !settling.Stop() {
			<-counted
			o.contact.count(resource, -1)
		}
	})}
	return reply, nil
}

type watchBody struct {
	io.ReadCloser
	ended func()
}

func (b *watchBody) Close() error {
	b.ended()
	return b.ReadCloser.Close()
}
