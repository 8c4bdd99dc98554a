package watches

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
)

// maxHistory is the size of the events that are kept for a client that is between its list and its watch.
const maxHistory = 1 << 20

// upstream is one watch at the API server. It never waits for a subscriber.
type upstream struct {
	key  Key
	stop context.CancelFunc
	// opened is closed when the API server has answered. openErr is set before that.
	opened  chan struct{}
	openErr error

	// mu also guards the queues of the subscriptions.
	mu sync.Mutex
	// history has every event after the version since, and up to version.
	history        []*Event
	historySize    int
	since, version uint64
	itemType       metav1.TypeMeta
	columns        []byte
	err            error

	// payer is one of the subscribers. It is nil for the one watch without a selector that all tenants share.
	payer       *Subscription
	subscribers sets.Set[*Subscription]
	byNamespace map[string]sets.Set[*Subscription]
}

func newUpstream(key Key, from uint64) *upstream {
	return &upstream{
		key: key, since: from, version: from, opened: make(chan struct{}),
		subscribers: sets.New[*Subscription](), byNamespace: map[string]sets.Set[*Subscription]{},
	}
}

func (u *upstream) run(ctx context.Context, hub *Hub) {
	body, err := hub.open(ctx, u.key, u.version)
	u.openErr = err
	close(u.opened)
	for err == nil {
		began := time.Now()
		// The API server ends every watch after a while. The subscribers need not notice.
		if err = u.read(body, hub.charge); errors.Is(err, io.EOF) && time.Since(began) > time.Second {
			body, err = hub.open(ctx, u.key, u.version) // only this goroutine writes the version
		}
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.err = err
	for s := range u.subscribers {
		s.wake()
	}
}

func (u *upstream) read(body io.ReadCloser, charge Charger) error {
	defer func() { _ = body.Close() }()
	decoder := jsontext.NewDecoder(body, Lenient)
	for {
		var wire wireEvent
		if err := json.UnmarshalDecode(decoder, &wire); err != nil {
			return err
		}
		event, err := wire.parse(u.key.Shape)
		if err != nil {
			return err
		}
		u.publish(event, charge)
	}
}

func (u *upstream) publish(event *Event, charge Charger) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.payer != nil {
		charge(u.payer.request.Tenant, len(event.Item))
	}
	u.version, u.itemType = max(u.version, event.Version), event.itemType
	if event.columns != nil {
		u.columns = event.columns
	}
	if event.Type == watch.Bookmark {
		return
	}
	for s := range u.byNamespace[event.Namespace] {
		s.push(event)
	}
	u.history, u.historySize = append(u.history, event), u.historySize+len(event.Item)
	for u.historySize > maxHistory {
		oldest := u.history[0]
		u.history[0] = nil
		u.history, u.historySize, u.since = u.history[1:], u.historySize-len(oldest.Item), oldest.Version
	}
}

// join adds a subscription, unless some event after that version is no longer available.
func (u *upstream) join(s *Subscription, from uint64) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.err != nil || from < u.since {
		return false
	}
	s.upstream, s.from = u, from
	u.subscribers.Insert(s)
	for _, namespace := range s.request.Namespaces {
		if u.byNamespace[namespace] == nil {
			u.byNamespace[namespace] = sets.New[*Subscription]()
		}
		u.byNamespace[namespace].Insert(s)
	}
	for _, event := range u.history {
		if slices.Contains(s.request.Namespaces, event.Namespace) {
			s.push(event)
		}
	}
	return true
}

// leave needs the lock to be held.
func (u *upstream) leave(s *Subscription) {
	for _, namespace := range s.request.Namespaces {
		if u.byNamespace[namespace].Delete(s).Len() == 0 {
			delete(u.byNamespace, namespace)
		}
	}
	u.subscribers.Delete(s)
}
