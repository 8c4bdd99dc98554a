package gateway

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/internal/serving/gateway/watches"
)

const (
	// A watch without a timeout of its own ends after between one and two times this, like the API server's.
	minWatchTimeout  = 30 * time.Minute
	bookmarkInterval = 5 * time.Second
)

var errPartialState = apierrors.NewResourceExpired("the initial events could not all be read: list again")

// watcher is one client's filtered watch.
type watcher struct {
	*query
	events eventWriter
	// lastFloor is looked up again with each bookmark interval, which keeps it from being forgotten.
	lastFloor *floor
	// shown has the names of the cluster-scoped objects that the client holds.
	shown sets.Set[string]
	// version is the resourceVersion up to which the client has every event.
	version uint64
}

func (q *query) watch() error {
	timeout := minWatchTimeout + rand.N(minWatchTimeout) //nolint:gosec // it only spreads reconnections
	if seconds := q.options.TimeoutSeconds; seconds != nil && *seconds > 0 && *seconds < int64(timeout.Seconds()) {
		timeout = time.Duration(*seconds) * time.Second
	}
	ctx, end := q.beginStream(q.in.Context(), q.request, q.checkScope)
	defer end()
	w := &watcher{
		query: q, events: eventWriter{out: q.out, format: q.format}, lastFloor: q.floor(), shown: sets.New[string](),
	}
	if slices.ContainsFunc(q.listable, func(n visibleNamespace) bool { return !slices.Contains(q.watchable, n) }) {
		q.out.warn("this watch leaves out the namespaces in which you may list but not watch")
	}
	err := w.run(ctx, time.After(timeout))
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	switch {
	// Like the API server, report an expired version as an event. Clients then list again without logging an error.
	case apierrors.IsResourceExpired(err):
		return w.events.fail(err)
	case q.out.code == 0:
		return err
	case errors.Is(err, watches.ErrTooSlow):
		q.Metrics.CountClosed("slow")
	case errors.As(err, new(*refusal.Refusal)):
		return w.events.fail(err)
	}
	return nil // the client resumes from its last event, and is told then if it may not
}

// checkScope treats every loss of access as a change, so that the client lists again and drops what it may not see.
func (q *query) checkScope(ctx context.Context, attributes authorizer.AttributesRecord) error {
	return q.inTurn(ctx, q.payer, func(ctx context.Context) error {
		switch now, err := q.scopeOf(ctx, attributes, q.space); {
		case err == nil && now.fingerprint == q.fingerprint:
			return nil
		case err == nil, errors.Is(err, errNotMine), isDefinite(err):
			return errScopeChanged
		default:
			return err
		}
	})
}

func (w *watcher) run(ctx context.Context, timeout <-chan time.Time) error {
	upstreamVersion, err := w.start(ctx)
	if err != nil && w.out.code != 0 {
		return errPartialState // the client must not resume from the last object that it got
	} else if err != nil {
		return err
	}
	upstreamFormat := w.formatWithFacts(w.format)
	query := selectorQuery(w.options.LabelSelector, w.options.FieldSelector)
	wanted := watches.Request{Tenant: w.payer, From: upstreamVersion, Namespaces: namesOf(w.watchable)}
	wanted.Key = watches.Key{
		Path:        collectionPath(w.attributes, ""),
		HasSelector: len(query) > 0,
		Shape:       w.shape(upstreamFormat),
	}
	wanted.Accept = upstreamFormat.ask(query, false)
	wanted.Query = query.Encode()
	if w.filter != nil {
		wanted.Namespaces = []string{""}
	}
	subscription, err := w.watches.Subscribe(ctx, wanted)
	if err != nil {
		return err
	}
	defer subscription.Close()
	if err := w.events.flush(); err != nil {
		return err
	}
	ticker := time.NewTicker(bookmarkInterval)
	defer ticker.Stop()
	for isLast := false; err == nil && !isLast; {
		withBookmark := false
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-subscription.Ready:
		case <-timeout:
			withBookmark, isLast = true, true
		case <-ticker.C:
			withBookmark, w.lastFloor = true, w.floor()
			subscription.Rejoin()
		}
		err = w.send(subscription.Take(), upstreamFormat, withBookmark && w.options.AllowWatchBookmarks)
	}
	return err
}

// start sends the initial events, if the client wants them. It returns the version from which to read further events.
func (w *watcher) start(ctx context.Context) (upstreamVersion uint64, err error) {
	o := &w.options
	hasVersion := o.ResourceVersion != "" && o.ResourceVersion != "0"
	wantsState := o.SendInitialEvents == nil && !hasVersion || o.SendInitialEvents != nil && *o.SendInitialEvents
	if hasVersion && !wantsState {
		return w.resume(ctx)
	}
	readable := slices.DeleteFunc(namesOf(w.watchable), func(name string) bool {
		return !slices.ContainsFunc(w.listable, func(n visibleNamespace) bool { return n.name == name })
	})
	if w.filter == nil && len(readable) == 0 {
		return 0, refusal.NoVisibleNamespace.With("list", resourceOf(&w.attributes).String())
	}
	state := &walk{query: w.query, format: w.format, namespaces: readable}
	if !wantsState && w.filter == nil {
		state.namespaces, state.limit = readable[:1], 1 // only the version is needed
	}
	state.visit = func(name string, item []byte) (err error) {
		if w.shown.Insert(name); !wantsState {
			return nil
		}
		if w.format.as != tableKind {
			if item, err = withType(item, state.envelope.itemType()); err != nil {
				return err
			}
		}
		return w.events.item(watch.Added, item, "", state.envelope.Columns)
	}
	if err := state.run(ctx); err != nil {
		return 0, err
	}
	if w.version, err = strconv.ParseUint(state.position.Version, 10, 64); err != nil {
		return 0, genericError(http.StatusMethodNotAllowed) // an aggregated API without versions cannot be watched
	}
	w.lastFloor.listed(w.fingerprint, state.position.Version)
	if o.SendInitialEvents != nil && wantsState && o.AllowWatchBookmarks {
		err = w.events.bookmark(state.envelope.itemType(), w.version, true)
	}
	return w.version, err
}

func (w *watcher) resume(ctx context.Context) (upstreamVersion uint64, err error) {
	if w.version, err = strconv.ParseUint(w.options.ResourceVersion, 10, 64); err != nil {
		return 0, apierrors.NewBadRequest("resourceVersion must be a number")
	}
	if upstreamVersion, err = w.lastFloor.resume(w.fingerprint, w.version); err != nil || w.filter == nil {
		return upstreamVersion, err
	}
	// An event does not say what the object was before, so find out which objects the client holds.
	held := &walk{query: w.query, format: onlyMetadata, position: position{Version: w.options.ResourceVersion}}
	held.visit = func(name string, _ []byte) error {
		w.shown.Insert(name)
		return nil
	}
	return upstreamVersion, held.run(ctx)
}

func (w *watcher) send(batch watches.Batch, upstreamFormat format, withBookmark bool) error {
	for _, event := range batch.Events {
		if event.Version <= w.version {
			continue
		}
		kind, err := w.typeFor(event)
		if err != nil {
			return err
		} else if kind == "" {
			continue
		}
		item, err := w.format.convert(event.Item, upstreamFormat, w.redaction())
		if err != nil {
			return err
		}
		w.advance(event.Version)
		if err := w.events.item(kind, item, event.ResourceVersion, batch.Columns); err != nil {
			return err
		}
	}
	if withBookmark && batch.Err == nil && batch.Version > w.version {
		w.advance(batch.Version)
		if err := w.events.bookmark(batch.Type, batch.Version, false); err != nil {
			return err
		}
	}
	if err := w.events.flush(); err != nil {
		return err
	}
	return batch.Err
}

func (w *watcher) advance(version uint64) {
	w.version = version
	w.lastFloor.sent(w.fingerprint, version)
}

// typeFor returns the type under which the client gets an event, or "" if it does not get it.
func (w *watcher) typeFor(event *watches.Event) (watch.EventType, error) {
	if w.filter == nil {
		return event.Type, w.checkOwner(event.Namespace)
	}
	switch wasShown := w.shown.Has(event.Name); {
	case !w.filter.admits(event.Facts) && wasShown:
		return "", errScopeChanged // the event has the object as its new owner sees it
	case !w.filter.admits(event.Facts):
		return "", nil
	case event.Type == watch.Deleted:
		w.shown.Delete(event.Name)
	case !wasShown:
		w.shown.Insert(event.Name)
		return watch.Added, nil
	}
	return event.Type, nil
}

// checkOwner does not wait for the next periodic check to notice that a namespace has gone to another tenant.
func (w *watcher) checkOwner(name string) error {
	snapshot, err := w.Source.Snapshot()
	if err != nil {
		return err
	}
	if now := snapshot.Namespace(name); now == nil || !slices.Contains(w.watchable, visibleNamespace{name, now.Space}) {
		return errScopeChanged
	}
	return nil
}

// openUpstreamWatch implements watches.Opener.
func (g *Gateway) openUpstreamWatch(ctx context.Context, key watches.Key, from uint64) (io.ReadCloser, error) {
	query, err := url.ParseQuery(key.Query)
	if err != nil {
		return nil, err
	}
	query.Set("watch", "true")
	query.Set("allowWatchBookmarks", "true")
	query.Set("resourceVersion", strconv.FormatUint(from, 10))
	response, err := g.upstream.getAsReader(ctx, read{path: key.Path, accept: key.Accept, query: query})
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}
