package views

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"iter"
	"net/http"
	"reflect"
	"strconv"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/api/wire"
	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/internal/state"
)

const (
	// A watch lists again after a change, but no more often than this.
	watchInterval = time.Second
	// Keystone sends no event when roles change, so the watch of a Keystone user lists again this often.
	keystoneInterval = 5 * time.Second
	// maxWatch ends a watch. The client then reconnects, and the API server authorizes it again.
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

// watch streams the changes to a list. The views keep no history, so a watch can start only without a
// resourceVersion, or at the current one.
func (h *handler) watch(
	tenant string, q *query, now *wire.ViewList, asTable bool, out http.ResponseWriter, in *http.Request,
) *apierrors.StatusError {
	defer h.watches.add(tenant, -1)
	var sent []wire.View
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
	seconds, _ := strconv.Atoi(in.URL.Query().Get("timeoutSeconds"))
	if seconds > 0 && seconds < int(maxWatch.Seconds()) {
		limit = time.Duration(seconds) * time.Second
	}
	ctx, cancel := context.WithTimeout(in.Context(), limit)
	defer cancel()
	defer context.AfterFunc(h.lifetime, cancel)()
	stream := http.NewResponseController(out)
	// Replace the server's deadlines, which are meant for short requests.
	_, _ = stream.SetReadDeadline(time.Time{}), stream.SetWriteDeadline(time.Now().Add(limit+time.Minute))
	out.Header().Set("Content-Type", "application/json")

	follower := h.feed.NewFollower()
	defer follower.Follow()
	for ; now != nil; now = h.next(ctx, tenant, q, follower) {
		for kind, item := range differences(sent, now.Items) {
			item.ResourceVersion = now.ResourceVersion
			next := event{kind, item}
			if asTable {
				next.Object = tableOf(q.kind, now.ResourceVersion, []wire.View{item})
			}
			_ = json.NewEncoder(out).Encode(next) // ctx ends if the client has left
		}
		sent = now.Items
		_ = stream.Flush()
	}
	return nil
}

// next waits until the list may have changed, and returns it. It returns nil when the watch must end.
func (h *handler) next(ctx context.Context, tenant string, q *query, follower *state.Follower) *wire.ViewList {
	follower.Follow(append(q.tenants, tenant, cmp.Or(q.snapshot.Tenant(tenant).MembersFrom(), tenant))...)
	var poll <-chan time.Time
	if len(q.who.GetExtra()[v1alpha1.KeystoneScopeExtra])+len(q.who.GetExtra()[v1alpha1.KeystoneUserExtra]) > 0 {
		poll = time.After(keystoneInterval)
	}
	pause := time.After(watchInterval)
	for changed := false; !changed; {
		select {
		case <-ctx.Done():
			return nil
		case <-poll:
			changed = true
		case <-follower.Changed:
			latest, _ := h.source.Snapshot() // the next list reports the error
			changed = latest != q.snapshot
		}
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-pause:
		}
		list, err := h.list(ctx, tenant, q)
		if refusal, refused := errors.AsType[*budget.Refusal](err); refused {
			pause = time.After(refusal.Wait)
		} else if err != nil {
			return nil
		} else {
			return list
		}
	}
}

func differences(before, after []wire.View) iter.Seq2[watch.EventType, wire.View] {
	return func(yield func(watch.EventType, wire.View) bool) {
		gone := map[string]wire.View{}
		for _, item := range before {
			gone[item.Name] = item
		}
		for _, item := range after {
			old, existed := gone[item.Name]
			delete(gone, item.Name)
			if !existed && !yield(watch.Added, item) ||
				existed && !reflect.DeepEqual(old, item) && !yield(watch.Modified, item) {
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
