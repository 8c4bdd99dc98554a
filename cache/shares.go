package cache

import (
	"container/list"
	"sync"
)

// shares tracks how much of a cache each payer uses. A payer that exceeds its limit evicts only its own answers.
type shares struct {
	limit int64

	mu      sync.Mutex
	byPayer map[string]*share
}

type share struct {
	size int64
	// charges are ordered oldest first.
	charges list.List
}

type charge struct {
	payer, digest string
	size          int64
	// element is the position in share.charges. It is nil after the charge is refunded.
	element *list.Element
}

// add records a charge. If the payer is then over its limit, add refunds the payer's oldest charges and returns their
// digests, which the caller must evict.
func (s *shares) add(c *charge) (evicted []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	own := s.byPayer[c.payer]
	if own == nil {
		own = &share{}
		s.byPayer[c.payer] = own
	}
	own.size += c.size
	c.element = own.charges.PushBack(c)
	for own.size > s.limit {
		oldest, _ := own.charges.Front().Value.(*charge)
		s.remove(oldest)
		evicted = append(evicted, oldest.digest)
	}
	return evicted
}

// refund gives a charge's size back to its payer. It does nothing if the charge is nil or already refunded.
func (s *shares) refund(c *charge) {
	if c == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.element != nil {
		s.remove(c)
	}
}

func (s *shares) remove(c *charge) {
	own := s.byPayer[c.payer]
	own.charges.Remove(c.element)
	own.size -= c.size
	c.element = nil
	if own.charges.Len() == 0 {
		delete(s.byPayer, c.payer)
	}
}
