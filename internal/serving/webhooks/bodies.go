package webhooks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/internal/serving/listen"
	"github.com/tenantgate/tenantgate/internal/telemetry"
)

const (
	// A room is a budget of memory for the bodies being read. Most bodies are small. They have a room of their own, so
	// that they never wait behind a large one.
	smallBody = listen.StreamWindow
	smallRoom = 16 << 20
	maxWait   = 2 * time.Second

	// Decoding a JSON object can take this much memory, however short it is. "{}" can become a whole container.
	objectCost  = 1 << 10
	valueCost   = 128
	decodedRoom = 128 << 20
	// A small body with at most this many objects is not charged for decoding.
	fewObjects = 500
)

var (
	errNoRoom   = errors.New("too many large reviews are under way: try again shortly")
	errTooDense = errors.New("the review has too many values")
)

// bodies bounds the memory of the reviews under way on a route.
type bodies struct {
	limit                 int64
	small, large, decoded *semaphore.Weighted
}

func newBodies(limit int64) *bodies {
	return &bodies{
		limit, semaphore.NewWeighted(smallRoom), semaphore.NewWeighted(limit + smallRoom),
		semaphore.NewWeighted(decodedRoom),
	}
}

// body holds its room until it is released. Nothing may keep its bytes after that.
type body struct {
	bytes.Buffer
	// arrived is when its last byte was read.
	arrived time.Time
	held    [2]struct {
		room *semaphore.Weighted
		size int64
	}
}

var spareBodies = sync.Pool{New: func() any { return new(body) }}

func (b *body) release() {
	for i, held := range b.held {
		if held.room != nil {
			held.room.Release(held.size)
			b.held[i].room = nil
		}
	}
	b.Reset()
	if b.Cap() <= 2*smallBody {
		spareBodies.Put(b)
	}
}

// weight returns which of its tenant's rooms the body is in, and how much of that it holds.
func (b *body) weight() (budget.Room, int64) {
	size, decoded := b.held[0].size, b.held[1]
	if decoded.room == nil {
		return budget.SmallRoom, min(size, smallBody)
	}
	// The two rooms of a large body differ in size, and it counts by the one that it fills more.
	return budget.LargeRoom, max(size, decoded.size*(maxAdmissionBytes+smallRoom)/decodedRoom)
}

func (b *body) take(ctx context.Context, slot int, room *semaphore.Weighted, size int64) error {
	if !room.TryAcquire(size) {
		ctx, cancel := context.WithTimeout(ctx, maxWait)
		defer cancel()
		if room.Acquire(ctx, size) != nil {
			return errNoRoom
		}
	}
	b.held[slot].room, b.held[slot].size = room, size
	return nil
}

// read always returns a body to release. A body of unknown length is charged as if it had the largest allowed size.
func (r *bodies) read(out http.ResponseWriter, in *http.Request) (*body, error) {
	b, _ := spareBodies.Get().(*body)
	size, room, reader := in.ContentLength, r.small, in.Body
	if size > r.limit {
		return b, &http.MaxBytesError{Limit: r.limit}
	} else if size < 0 {
		size, reader = r.limit, http.MaxBytesReader(out, in.Body, r.limit)
	}
	if size > smallBody {
		room = r.large
	}
	if err := b.take(in.Context(), 0, room, size); err != nil {
		return b, err
	}
	b.Grow(int(max(in.ContentLength, 0)) + bytes.MinRead)
	if _, err := b.ReadFrom(reader); err != nil ||
		b.Len() <= smallBody && bytes.Count(b.Bytes(), []byte("{")) <= fewObjects {
		return b, err
	}
	cost := decodedSize(b.Bytes())
	if cost > decodedRoom {
		return b, errTooDense
	}
	return b, b.take(in.Context(), 1, r.decoded, cost)
}

// decodedSize estimates the memory that decoding needs from the JSON's punctuation. It does not check the syntax.
func decodedSize(text []byte) (size int64) {
	for i, inString := 0, false; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case inString:
		case c == '{':
			size += objectCost
		case c == ',' || c == '[':
			size += valueCost
		}
	}
	return size
}

func refuseBody(out http.ResponseWriter, err error) telemetry.Result {
	tooLarge, isTooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case isTooLarge:
		http.Error(out, fmt.Sprintf("the review is larger than %d MiB", tooLarge.Limit>>20),
			http.StatusRequestEntityTooLarge)
	case errors.Is(err, errTooDense):
		http.Error(out, err.Error(), http.StatusRequestEntityTooLarge)
	case errors.Is(err, errNoRoom):
		http.Error(out, err.Error(), http.StatusServiceUnavailable)
		return telemetry.Unavailable
	default:
		http.Error(out, "malformed review: "+err.Error(), http.StatusBadRequest)
	}
	return telemetry.Malformed
}
