// Package watches shares one cluster-wide watch of a resource among many clients, each of which gets the events of its
// own namespaces.
//
// One watch for each namespace would not do. Their events arrive out of order, so a client that resumes from the
// highest resourceVersion it has seen would miss some.
package watches

import (
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tenantgate/tenantgate/api/refusal"
)

// maxExtraUpstreams limits the upstream watches that one tenant causes, besides the one that all share for a resource.
const maxExtraUpstreams = 100

var (
	// ErrExpired means that the API server no longer has the events since a version.
	ErrExpired = apierrors.NewResourceExpired("that resourceVersion is too old: list again")
	// ErrTooSlow ends a subscription whose events were not taken in time.
	ErrTooSlow = errors.New("the client does not keep up with its events")
)

// Key identifies the watches that can share an upstream watch.
type Key struct {
	Path, Query, Accept string
	// HasSelector is set if Query has one. The API server applies it, because only it knows an object's previous state.
	HasSelector bool
	Shape       Shape
}

// Opener starts a watch at the API server, and returns its body.
type Opener func(ctx context.Context, key Key, from uint64) (io.ReadCloser, error)

// Charger is told of each event of an upstream watch that one tenant has caused. It must not block.
type Charger func(tenant string, bytes int)

// Hub holds the upstream watches. It is safe for concurrent use.
type Hub struct {
	open   Opener
	charge Charger

	// mu is taken before the lock of any upstream.
	mu sync.Mutex
	// upstreams has the oldest first. A key gets another when a client needs events that the others no longer have.
	upstreams map[Key][]*upstream
	extra     map[string]int
}

// NewHub returns a hub without upstream watches.
func NewHub(open Opener, charge Charger) *Hub {
	return &Hub{open: open, charge: charge, upstreams: map[Key][]*upstream{}, extra: map[string]int{}}
}

// Upstreams returns the number of watches at the API server.
func (h *Hub) Upstreams() (count int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, list := range h.upstreams {
		count += len(list)
	}
	return count
}

// Request asks for the events after a version.
type Request struct {
	Key
	From uint64
	// Namespaces has "" for the objects of a cluster-scoped resource.
	Namespaces []string
	Tenant     string
}

// Subscribe returns once the API server has accepted the upstream watch. Close the subscription after use.
func (h *Hub) Subscribe(ctx context.Context, request Request) (*Subscription, error) {
	s := &Subscription{hub: h, request: request, Ready: make(chan struct{}, 1)}
	if err := h.attach(s); err != nil {
		return nil, err
	}
	var err error
	select {
	case <-ctx.Done():
		err = ctx.Err()
	case <-s.upstream.opened:
		err = s.upstream.openErr
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (h *Hub) attach(s *Subscription) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	r := s.request
	for _, u := range h.upstreams[r.Key] {
		if u.join(s, r.From) {
			return nil
		}
	}
	u := newUpstream(r.Key, r.From)
	if r.HasSelector || len(h.upstreams[r.Key]) > 0 {
		if h.extra[r.Tenant] >= maxExtraUpstreams {
			return refusal.TooManySelectors.With(r.Tenant, strconv.Itoa(maxExtraUpstreams))
		}
		h.setPayer(u, s)
	}
	h.upstreams[r.Key] = append(h.upstreams[r.Key], u)
	u.join(s, r.From)
	ctx, stop := context.WithCancel(context.Background())
	u.stop = stop
	go u.run(ctx, h)
	return nil
}

// detach removes a subscription from an upstream watch, and ends a watch that has none left.
// The caller holds both locks.
func (h *Hub) detach(u *upstream, s *Subscription) {
	u.leave(s)
	var another *Subscription
	for another = range u.subscribers {
		break
	}
	if u.payer == s {
		h.setPayer(u, another)
	}
	if another != nil {
		return
	}
	u.stop()
	rest := slices.DeleteFunc(h.upstreams[u.key], func(other *upstream) bool { return other == u })
	if h.upstreams[u.key] = rest; len(rest) == 0 {
		delete(h.upstreams, u.key)
	}
}

func (h *Hub) setPayer(u *upstream, s *Subscription) {
	if u.payer != nil {
		if h.extra[u.payer.request.Tenant]--; h.extra[u.payer.request.Tenant] == 0 {
			delete(h.extra, u.payer.request.Tenant)
		}
	}
	if u.payer = s; s != nil {
		h.extra[s.request.Tenant]++
	}
}
