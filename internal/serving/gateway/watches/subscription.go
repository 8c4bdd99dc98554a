package watches

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// maxBacklog is the size of the events that can wait for one client.
const maxBacklog = 4 << 20

// Subscription is one client's queue of events. Only one goroutine may call its methods.
type Subscription struct {
	// Ready holds a value when Take has something new.
	Ready chan struct{}

	hub      *Hub
	request  Request
	upstream *upstream
	from     uint64

	queue      []*Event
	backlog    int
	overflowed bool
}

// Batch is what has happened since the last call of Take.
type Batch struct {
	Events []*Event
	// Version is the resourceVersion up to which the subscription has had every event. Type is that of the objects.
	// Both are zero while the type is not known.
	Version uint64
	Type    metav1.TypeMeta
	// Columns are those of a Table.
	Columns []byte
	// Err is set if no event will follow these.
	Err error
}

// Take empties the queue.
func (s *Subscription) Take() Batch {
	u := s.upstream
	u.mu.Lock()
	defer u.mu.Unlock()
	if s.overflowed {
		return Batch{Err: ErrTooSlow}
	}
	batch := Batch{Events: s.queue, Columns: u.columns, Err: u.err}
	if u.key.Shape.IsTable || u.itemType.Kind != "" {
		batch.Version, batch.Type = u.version, u.itemType
	}
	s.queue, s.backlog = nil, 0
	return batch
}

func (s *Subscription) push(event *Event) {
	switch {
	case event.Version <= s.from, s.overflowed:
		return
	case s.backlog > maxBacklog:
		s.queue, s.overflowed = nil, true
	default:
		s.queue, s.backlog = append(s.queue, event), s.backlog+len(event.Item)
	}
	s.wake()
}

func (s *Subscription) wake() {
	select {
	case s.Ready <- struct{}{}:
	default:
	}
}

// Rejoin moves the subscription to an older upstream watch, if its own has caught up. Its own can then end.
func (s *Subscription) Rejoin() {
	h, own := s.hub, s.upstream
	h.mu.Lock()
	defer h.mu.Unlock()
	// With this lock held, no event can arrive between the two watches. The hub's lock makes it safe to hold both.
	own.mu.Lock()
	defer own.mu.Unlock()
	for _, older := range h.upstreams[own.key] {
		if older == own {
			return
		}
		if older.join(s, max(s.from, own.version)) {
			h.detach(own, s)
			return
		}
	}
}

// Close ends the subscription.
func (s *Subscription) Close() {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	s.upstream.mu.Lock()
	defer s.upstream.mu.Unlock()
	s.hub.detach(s.upstream, s)
}
