package cache

import (
	"container/list"
	"sync"
)

// shares knows how much each payer has in a cache, so that one which fills its share pushes out only its own answers.
type shares struct {
	limit int64

	mu      sync.Mutex
	byPayer map[string]*share
}

type share struct {
	size int64
	// charges are in order of age.
	charges list.List
}

type charge struct {
	payer, digest string
	size          int64
	// place is nil once it is refunded.
	place *list.Element
}

// add charges for an answer, and returns the digests of the payer's oldest ones that no longer fit.
func (s *shares) add(c *charge) (evicted []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	own := s.byPayer[c.payer]
	if own == nil {
		own = &share{}
		s.byPayer[c.payer] = own
	}
	own.size, c.place = own.size+c.size, own.charges.PushBack(c)
	for own.size > s.limit {
		oldest, _ := own.charges.Front().Value.(*charge)
		s.remove(oldest)
		evicted = append(evicted, oldest.digest)
	}
	return evicted
}

// refund may be called more than once, and for no charge.
func (s *shares) refund(c *charge) {
	if c == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.place != nil {
		s.remove(c)
	}
}

func (s *shares) remove(c *charge) {
	own := s.byPayer[c.payer]
	own.charges.Remove(c.place)
	own.size, c.place = own.size-c.size, nil
	if own.charges.Len() == 0 {
		delete(s.byPayer, c.payer)
	}
}
