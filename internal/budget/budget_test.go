package budget_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tenantgate/tenantgate/internal/budget"
)

// newMeter gives each tenant but "free" 100 ms a second, and a burst of one second.
func newMeter(spent func(tenant, share string)) *budget.Meter {
	return budget.NewMeter(budget.Share{
		Name: "reviews", Field: "spec.x", Burst: 10, Spent: spent, PerSecond: func(tenant string) time.Duration {
			if tenant == "free" {
				return 0
			}
			return 100 * time.Millisecond
		},
	})
}

func waitOf(err error) time.Duration {
	if refusal, refused := errors.AsType[*budget.Refusal](err); refused {
		return refusal.Wait
	}
	return 0
}

func TestSpentTenantIsRefusedForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var notices []string
		meter := newMeter(func(tenant, share string) { notices = append(notices, tenant+" "+share) })
		for _, step := range []struct{ sleep, charge, wantWait time.Duration }{
			{0, time.Second, 0},
			{0, 100 * time.Millisecond, 5 * time.Second},
			{4 * time.Second, 0, time.Second}, // back under the burst, but not far enough
			{time.Second, 0, 0},
			{0, time.Hour, 10 * time.Second}, // no debt lasts longer than a burst
			{10 * time.Second, 0, 0},
		} {
			time.Sleep(step.sleep)
			meter.Charge("acme", step.charge)
			meter.Charge("free", step.charge)
			if got := waitOf(meter.Check("acme")); got != step.wantWait {
				t.Errorf("%+v: must wait %v", step, got)
			}
			if err := errors.Join(meter.Check("globex"), meter.Check("free")); err != nil {
				t.Errorf("%+v: %v", step, err)
			}
		}
		if !slices.Equal(notices, []string{"acme reviews"}) {
			t.Errorf("got the notices %q", notices)
		}
	})
}

func TestFloodWaitsInItsOwnQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns, start := budget.NewTurns(newMeter(nil), 1), time.Now()
		var served atomic.Int64
		var flood sync.WaitGroup
		for range 100 {
			flood.Go(func() {
				if turn, err := turns.Begin(t.Context(), budget.Request{Tenant: "acme"}); err == nil {
					served.Add(1)
					time.Sleep(200 * time.Millisecond)
					turn.End()
				} else if waitOf(err) == 0 {
					t.Error(err)
				}
			})
		}
		synctest.Wait()
		if _, err := turns.Begin(t.Context(), budget.Request{Tenant: "globex"}); err != nil || time.Since(start) > 0 {
			t.Errorf("the neighbour waited %v: %v", time.Since(start), err)
		}
		if flood.Wait(); served.Load() != 6 {
			t.Errorf("%d were served", served.Load())
		}
	})
}

func TestWaitingIsNotChargedAndHoldsNoSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		meter := newMeter(nil)
		turns := budget.NewTurns(meter, 1)
		begin := func() (*budget.Turn, error) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
			defer cancel()
			return turns.Begin(ctx, budget.Request{Tenant: "acme"})
		}
		first, _ := turns.Begin(t.Context(), budget.Request{Tenant: "acme"})
		if _, err := begin(); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a second slot: %v", err)
		}
		resume := budget.Pause(first)
		second, err := begin()
		if err != nil {
			t.Fatal(err)
		}
		second.End()
		time.Sleep(time.Minute)
		resume()
		if first.End(); meter.Check("acme") != nil {
			t.Error("the pause was charged")
		}
	})
}

func TestTenantHoldsOnlyItsPartOfARoom(t *testing.T) {
	turns := budget.NewTurns(nil, 10)
	hold := func(tenant string, room budget.Room, mebibytes int64) (*budget.Turn, error) {
		return turns.Begin(t.Context(), budget.Request{Tenant: tenant, Room: room, Size: mebibytes << 20})
	}
	huge, err := hold("acme", budget.LargeRoom, 30)
	_, smallErr := hold("acme", budget.SmallRoom, 1)
	_, neighbourErr := hold("globex", budget.LargeRoom, 1)
	if err := errors.Join(err, smallErr, neighbourErr); err != nil {
		t.Fatal(err)
	}
	if _, err := hold("acme", budget.LargeRoom, 1); waitOf(err) != time.Second {
		t.Errorf("past its part: %v", err)
	}
	huge.End()
	if _, err := hold("acme", budget.LargeRoom, 1); err != nil {
		t.Errorf("afterwards: %v", err)
	}
}

func TestTenantsTakeTurnsInAQueue(t *testing.T) {
	queue := budget.NewFairQueue(func(item string) string { return item[:1] })
	for _, item := range strings.Fields("a1 a2 a3 a4 b1 c1 b2") {
		queue.Push(item)
	}
	var order []string
	for queue.Len() > 0 {
		order = append(order, queue.Pop())
	}
	if got := strings.Join(order, " "); got != "a1 b1 c1 a2 b2 a3 a4" {
		t.Errorf("got %s", got)
	}
}

func TestTurnsNeedNoMeter(t *testing.T) {
	turns := budget.NewTurns(nil, 1)
	for range 2 {
		turn, err := turns.Begin(t.Context(), budget.Request{Tenant: "acme"})
		if err != nil {
			t.Fatal(err)
		}
		turn.End()
		turns.Forget("acme")
	}
}
