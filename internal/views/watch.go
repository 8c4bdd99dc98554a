package views

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"reflect"
	"strconv"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	// A watch lists again at this interval, which also finds changes in Keystone.
	watchInterval = time.Second
	// After maxWatch the client comes back, and the API server asks again whether it may.
	maxWatch            = 30 * time.Minute
	maxWatchesPerTenant = 50
)

type watchCounts struct {
	mu   sync.Mutex
	open map[string]int
}

func (w *watchCounts) add(tenant string, delta int) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.open == nil {
		w.open = map[string]int{}
	}
	w.open[tenant] += delta
	return w.open[tenant]
}

type event struct {
	Type   watch.EventType `json:"type"`
	Object any             `json:"object"`
}

// watch keeps no history, so it can start only from nothing or from the present.
func (h *handler) watch(tenant string, q *query, now *List, asTable bool, out http.ResponseWriter, in *http.Request) *apierrors.StatusError {
	defer h.watches.add(tenant, -1)
	var sent []Item
	switch from := in.URL.Query().Get("resourceVersion"); {
	case h.watches.add(tenant, 1) > maxWatchesPerTenant:
		return apierrors.NewTooManyRequests("your tenant has too many watches on organizations and projects", 1)
	case in.URL.Query().Has("sendInitialEvents"):
		return apierrors.NewBadRequest("sendInitialEvents is not supported: list, and then watch")
	case from == now.ResourceVersion:
		sent = now.Items
	case from != "" && from != "0":
		return apierrors.NewResourceExpired("the list has changed since that version: list again")
	}
	limit := maxWatch
	if seconds, _ := strconv.Atoi(in.URL.Query().Get("timeoutSeconds")); seconds > 0 && seconds < int(maxWatch.Seconds()) {
		limit = time.Duration(seconds) * time.Second
	}
	ctx, cancel := context.WithTimeout(in.Context(), limit)
	defer cancel()
	defer context.AfterFunc(h.lifetime, cancel)()
	stream := http.NewResponseController(out)
	_, _ = stream.SetReadDeadline(time.Time{}), stream.SetWriteDeadline(time.Now().Add(limit+time.Minute)) // the server's are for reviews
	out.Header().Set("Content-Type", "application/json")

	for err := error(nil); err == nil; now, err = q.list(ctx) {
		for kind, item := range differences(sent, now.Items) {
			item.ResourceVersion = now.ResourceVersion
			next := event{kind, item}
			if asTable {
				next.Object = tableOf(q.kind, now.ResourceVersion, []Item{item})
			}
			_ = json.NewEncoder(out).Encode(next) // ctx ends if the client has left
		}
		sent, _ = now.Items, stream.Flush()
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(watchInterval):
		}
	}
	return nil
}

func differences(before, after []Item) iter.Seq2[watch.EventType, Item] {
	return func(yield func(watch.EventType, Item) bool) {
		gone := map[string]Item{}
		for _, item := range before {
			gone[item.Name] = item
		}
		for _, item := range after {
			old, existed := gone[item.Name]
			delete(gone, item.Name)
			if !existed && !yield(watch.Added, item) || existed && !reflect.DeepEqual(old, item) && !yield(watch.Modified, item) {
				return
			}
		}
		for _, item := range gone {
			if !yield(watch.Deleted, item) {
				return
			}
		}
	}
}
