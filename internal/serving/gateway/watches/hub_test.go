package watches_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tenantgate/tenantgate/internal/serving/gateway/watches"
)

// server keeps the writing end of each upstream watch, in the order in which they were opened.
type server struct {
	t       *testing.T
	hub     *watches.Hub
	streams []*io.PipeWriter
	from    []uint64
	charged []string
}

func newServer(t *testing.T) *server {
	s := &server{t: t}
	s.hub = watches.NewHub(func(ctx context.Context, _ watches.Key, from uint64) (io.ReadCloser, error) {
		reader, writer := io.Pipe()
		context.AfterFunc(ctx, func() { _ = reader.CloseWithError(ctx.Err()) })
		s.streams, s.from = append(s.streams, writer), append(s.from, from)
		return reader, nil
	}, func(tenant string, _ int) { s.charged = append(s.charged, tenant) })
	return s
}

func (s *server) subscribe(from uint64, namespaces ...string) *watches.Subscription {
	subscription, err := s.hub.Subscribe(s.t.Context(), watches.Request{From: from, Namespaces: namespaces})
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(subscription.Close)
	return subscription
}

func (s *server) send(stream int, namespace string, version, padding int) {
	_, _ = fmt.Fprintf(s.streams[stream], `{"type":"ADDED","object":{"kind":"K","spec":{"claimRef":%q},`+
		`"metadata":{"namespace":%q,"resourceVersion":"%d"}}}`+"\n", strings.Repeat("x", padding), namespace, version)
	synctest.Wait()
}

func (s *server) expect(subscription *watches.Subscription, want string) {
	s.t.Helper()
	var got []string
	batch := subscription.Take()
	for _, event := range batch.Events {
		got = append(got, fmt.Sprint(event.Namespace, event.Version))
	}
	if batch.Err != nil || strings.Join(got, " ") != want {
		s.t.Errorf("got %q and %v, want %q", got, batch.Err, want)
	}
}

func TestSubscribersShareOneWatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		both, one := s.subscribe(1, "a", "b"), s.subscribe(2, "b")
		for version, namespace := range []string{2: "b", 3: "a", 4: "c", 5: "b"} {
			if namespace != "" {
				s.send(0, namespace, version, 0)
			}
		}
		s.expect(both, "b2 a3 b5")
		s.expect(one, "b5")
		s.expect(s.subscribe(3, "a", "b", "c"), "c4 b5")
		if s.hub.Upstreams() != 1 || one.Take().Version != 5 {
			t.Errorf("got %d upstream watches and version %d", s.hub.Upstreams(), one.Take().Version)
		}
	})
}

func TestStalledSubscriberIsDroppedAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		stalled, reading, quiet := s.subscribe(1, "a"), s.subscribe(1, "a"), s.subscribe(1, "b")
		s.send(0, "b", 2, 0)
		for version := 3; version < 10; version++ {
			s.send(0, "a", version, 1<<20)
			s.expect(reading, fmt.Sprint("a", version))
		}
		s.expect(quiet, "b2")
		if batch := stalled.Take(); !errors.Is(batch.Err, watches.ErrTooSlow) || batch.Version != 0 {
			t.Errorf("got %+v", batch)
		}
	})
}

func TestLateSubscriberCatchesUpAndRejoins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		s.subscribe(10, "a")
		s.send(0, "a", 11, 0)
		s.send(0, "a", 12, 0)
		late := s.subscribe(5, "a")
		s.send(1, "a", 6, 0)
		if late.Rejoin(); s.hub.Upstreams() != 2 {
			t.Fatal("it rejoined, and skipped the versions up to 10")
		}
		s.send(1, "a", 11, 0)
		late.Rejoin()
		s.send(0, "a", 13, 0)
		s.expect(late, "a6 a11 a12 a13")
		if s.hub.Upstreams() != 1 {
			t.Error("the second upstream watch is still open")
		}
	})
}

func TestEndOfAnUpstreamWatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		subscription := s.subscribe(1, "a")
		s.send(0, "a", 2, 0)
		time.Sleep(time.Minute)
		_ = s.streams[0].Close()
		synctest.Wait()
		s.send(1, "a", 3, 0)
		if s.expect(subscription, "a2 a3"); s.from[1] != 2 {
			t.Errorf("it resumed from %d", s.from[1])
		}
		_, _ = io.WriteString(s.streams[1], `{"type":"ERROR","object":{"code":500,"message":"their-secret"}}`)
		synctest.Wait()
		if err := subscription.Take().Err; err == nil || strings.Contains(err.Error(), "their-secret") {
			t.Errorf("got %v", err)
		}
		if s.subscribe(3, "a"); len(s.streams) != 3 {
			t.Error("a new subscriber joined the watch that has failed")
		}
	})
}

func TestSelectorsAreLimitedForEachTenant(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		subscribe := func(tenant string, selector int) error {
			subscription, err := s.hub.Subscribe(t.Context(), watches.Request{
				Tenant: tenant, Key: watches.Key{Query: fmt.Sprint(selector), HasSelector: true},
			})
			if err == nil {
				t.Cleanup(subscription.Close)
			}
			return err
		}
		for i := range 101 {
			if err := subscribe("a", i); (err != nil) != (i == 100) {
				t.Fatalf("selector %d: got %v", i, err)
			}
		}
		if err := errors.Join(subscribe("a", 0), subscribe("b", 100)); err != nil {
			t.Error(err)
		}
	})
}

func TestOneCurrentSubscriberPaysForASelector(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		subscribe := func(tenant string) *watches.Subscription {
			subscription, err := s.hub.Subscribe(t.Context(),
				watches.Request{Tenant: tenant, Key: watches.Key{Query: "x", HasSelector: true}})
			if err != nil {
				t.Fatal(err)
			}
			return subscription
		}
		first, second := subscribe("first"), subscribe("second")
		defer second.Close()
		s.send(0, "a", 1, 0)
		first.Close()
		s.send(0, "a", 2, 0)
		s.subscribe(2, "a")
		s.send(1, "a", 3, 0)
		if got := strings.Join(s.charged, " "); got != "first second" {
			t.Errorf("these were charged: %q", got)
		}
	})
}
