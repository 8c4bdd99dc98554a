package gateway

import (
	"cmp"
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/internal/budget"
)

// These limits are for one tenant on one replica.
const (
	maxStreams  = 500
	maxRequests = 200
	// maxNamespaces bounds the decisions and the upstream requests of one read across namespaces.
	maxNamespaces = 5000
)

// The time of an upstream read is mostly waiting, so a tenant is charged an estimate of the processor time.
const (
	costOfCall = 200 * time.Microsecond
	costOfByte = 2 * time.Nanosecond
	// decodingFactor is how much more it costs to decode a document than to copy its items.
	decodingFactor = 5
)

// seats counts the requests that each tenant has under way. Callers without a tenant share one count.
type seats struct {
	mu      sync.Mutex
	taken   map[seat]int
	streams int
}

type seat struct {
	payer    string
	isStream bool
}

func (s *seats) take(r *request) (release func(), _ error) {
	if r.view.Caller.IsSystem() {
		return func() {}, nil
	}
	key := seat{r.payer, r.isStream()}
	if s.add(key, 1) <= key.limit() {
		return func() { s.add(key, -1) }, nil
	}
	if s.add(key, -1); key.isStream {
		return nil, refusal.TooManyStreams.With(r.payer, strconv.Itoa(maxStreams))
	}
	return nil, refusal.TooManyRequests.With(r.payer)
}

func (k seat) limit() int {
	if k.isStream {
		return maxStreams
	}
	return maxRequests
}

func (s *seats) hasRoom(key seat) bool { return s.add(key, 0) < key.limit() }

func (s *seats) add(key seat, change int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken == nil {
		s.taken = map[seat]int{}
	}
	if key.isStream {
		s.streams += change
	}
	if s.taken[key] += change; s.taken[key] == 0 {
		delete(s.taken, key)
	}
	return s.taken[key]
}

func (s *seats) openStreams() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.streams
}

// payerOf returns the tenant that a request counts against. People who work in a team use that team's share, so that
// one team cannot use up what the others need.
func (g *Gateway) payerOf(r *request) string {
	caller := r.view.Caller
	if r.attributes.Namespace != "" {
		return r.view.PayerIn(caller, r.attributes.Namespace).Name
	}
	// A team can make anybody its member. So it must not be the only one that can pay for that person.
	for _, team := range r.view.TeamsToSuggest(caller) {
		if g.seats.hasRoom(seat{team, r.isStream()}) && g.Account.Check(team) == nil {
			return team
		}
	}
	return caller.Tenant.Name
}

// inTurn runs work in the payer's turn, and charges its time.
func (g *Gateway) inTurn(ctx context.Context, payer string, work func(context.Context) error) error {
	turn, err := g.Turns.Begin(ctx, budget.Request{Tenant: payer})
	if err != nil {
		return err
	}
	defer turn.End()
	return work(turn)
}

// beginBulkRead waits until the payer may make a read whose size does not depend on its own objects. Such a read takes
// the gateway's memory, or a place in the one queue that the API server has for the gateway's account.
func (g *Gateway) beginBulkRead(ctx context.Context, r *request) (end func(), _ error) {
	turn, err := g.BulkReads.Begin(ctx, budget.Request{Tenant: cmp.Or(r.payer, "(none)")})
	if err != nil {
		return nil, err
	}
	if r.payer != "" {
		if err := g.Account.Check(r.payer); err != nil {
			turn.End()
			return nil, err
		}
	}
	return turn.End, nil
}

// chargeEvent implements watches.Charger.
func (g *Gateway) chargeEvent(tenant string, bytes int) {
	g.Account.Charge(tenant, time.Duration(bytes)*costOfByte*decodingFactor)
}

// chargeRead charges the payer for one upstream read.
func (g *Gateway) chargeRead(r *request, bytes int64) {
	if r.payer != "" {
		g.Account.Charge(r.payer, costOfCall+time.Duration(bytes)*costOfByte)
	}
}
