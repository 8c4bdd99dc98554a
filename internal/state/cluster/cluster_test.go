package cluster

import (
	"context"
	"errors"
	"net/url"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/internal/kube"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const maxStaleness = 5 * time.Minute

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func listed(h *kindHealth) *kindHealth {
	h.update(func() { h.synced = func() bool { return true } })
	return h
}

func TestStaleness(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newWatchHealth(maxStaleness)
		tenants, roles := listed(c.add("tenants", nil)), listed(c.add("roles", nil))
		after := func(d time.Duration, wantStale bool) {
			t.Helper()
			pass(d)
			if err := c.check(); errors.Is(err, tenancy.ErrNotLoaded) != wantStale {
				t.Fatalf("got %v, want stale=%v", err, wantStale)
			}
		}
		tenants.track(watch.NewFake())
		first := roles.track(watch.NewFake())
		after(time.Hour, false)

		first.Stop()
		after(4*time.Minute, false)
		roles.track(watch.NewFake()).Stop() // fails right after its 200
		after(time.Minute-1, false)
		after(1, true)

		roles.track(watch.NewFake())
		after(minWatchAge, false)
	})
}

func TestLostWatchOnAnotherKindClosesOnlyThatKind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newWatchHealth(maxStaleness)
		listed(c.add("tenants", nil)).track(watch.NewFake())
		inventory := c.add("inventory v1/Service", &tenancy.InventoryObject{})
		if inventory.fault() == nil {
			t.Error("a kind that was never listed is trusted")
		}
		open := listed(inventory).track(watch.NewFake())
		pass(time.Hour)
		open.Stop()
		if pass(maxStaleness - 1); inventory.fault() != nil {
			t.Errorf("too early: %v", inventory.fault())
		}
		if pass(1); inventory.fault() == nil || c.check() != nil {
			t.Errorf("the kind has %v, and the cluster %v", inventory.fault(), c.check())
		}
	})
}

func TestAbsentKindIsEmptyUntilItComes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var served atomic.Bool
		h := listed(newWatchHealth(maxStaleness).add("roletemplates", &tenancy.Published{}))
		source := h.instrument(&toolscache.ListWatch{
			ListWithContextFunc: func(context.Context, metav1.ListOptions) (runtime.Object, error) {
				if served.Load() {
					return &metav1.List{}, nil
				}
				return nil, kube.ErrNotServed
			},
		}, isAbsent)
		_, listErr := source.ListWithContext(t.Context(), metav1.ListOptions{})
		w, watchErr := source.WatchWithContext(t.Context(), metav1.ListOptions{})
		if pass(time.Hour); errors.Join(listErr, watchErr, h.fault()) != nil || len(w.ResultChan()) > 0 {
			t.Fatal(listErr, watchErr, h.fault())
		}
		served.Store(true)
		if pass(absentPoll); len(w.ResultChan()) == 0 {
			t.Error("the reflector is not told to list again")
		}
		w.Stop()
	})
}

// emptyCluster has no namespaces.
type emptyCluster struct {
	client.Reader
	gets int
}

func (e *emptyCluster) Get(_ context.Context, key client.ObjectKey, _ client.Object, _ ...client.GetOption) error {
	e.gets++
	return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
}

func TestLookupsAreCachedAndBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := &emptyCluster{}
		l, err := newLookups(api)
		if err != nil {
			t.Fatal(err)
		}
		defer l.Close()
		ask := func(lookup tenancy.Lookup) {
			if namespace, err := l.LookUpNamespace(t.Context(), lookup); namespace != nil || err != nil {
				t.Fatalf("got %v, %v", namespace, err)
			}
		}
		for i, fresh := range []bool{false, false, true} {
			if ask(tenancy.Lookup{Namespace: "x", Fresh: fresh}); api.gets != max(i, 1) {
				t.Errorf("look-up %d made it %d calls", i, api.gets)
			}
		}
		start := time.Now()
		for i := range lookupBurst + 10*lookupsPerSecond {
			ask(tenancy.Lookup{Namespace: strconv.Itoa(i), Payer: "acme"})
		}
		spent := time.Now()
		ask(tenancy.Lookup{Namespace: "y", Payer: "globex"})
		if flood := spent.Sub(start).Round(time.Second); flood != 10*time.Second || time.Since(spent) != 0 {
			t.Errorf("on the fake clock, acme's flood took %v and globex then waited %v", flood, time.Since(spent))
		}
	})
}

func TestListIsRepeatedThroughAnOutage(t *testing.T) {
	away, forbidden := &url.Error{Err: syscall.ECONNREFUSED}, apierrors.NewForbidden(schema.GroupResource{}, "", nil)
	for name, c := range map[string]struct {
		outage, refusal, longest time.Duration
		want                     error
	}{
		"an hour away, and then starting": {time.Hour, 3 * time.Second, time.Hour + 4*time.Second, nil},
		"a refusal without an outage":     {0, time.Hour, 0, forbidden},
		"a refusal that outlasts a start": {time.Minute, time.Hour, time.Minute + startUpTime + time.Second, forbidden},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			_, err := throughOutage(t.Context(), func() (int, error) {
				if time.Since(began) < c.outage {
					return 0, away
				} else if time.Since(began) < c.outage+c.refusal {
					return 0, forbidden
				}
				return 0, nil
			})
			if !errors.Is(err, c.want) || time.Since(began) > c.longest {
				t.Errorf("%s: got %v after %s on the fake clock", name, err, time.Since(began))
			}
		})
	}
}
