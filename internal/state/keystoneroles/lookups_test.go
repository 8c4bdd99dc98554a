package keystoneroles_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state/keystoneroles"
	"github.com/tenantgate/tenantgate/internal/state/providerset"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/providers"
)

const latency = 100 * time.Millisecond

type keystone struct {
	providers.Directory
	calls atomic.Int64
	down  atomic.Bool
}

func (k *keystone) Assignments(context.Context, string) (providers.Assignments, error) {
	k.calls.Add(1)
	time.Sleep(latency)
	if k.down.Load() {
		return providers.Assignments{}, errors.New("down")
	}
	projects := map[string]providers.Roles{}
	for _, domain := range []string{"own", "other", "disabled"} {
		projects[domain] = providers.Roles{DomainID: domain, Names: []string{"member"}}
	}
	return providers.Assignments{Projects: projects}, nil
}

func (k *keystone) DomainEnabled(_ context.Context, id string) (bool, error) {
	k.calls.Add(1)
	return id == "other", nil
}

type ask func(payer, user, project string) string

func inBubble(t *testing.T, test func(*testing.T, *keystone, ask)) {
	synctest.Test(t, func(t *testing.T) {
		k := &keystone{}
		lookups, err := keystoneroles.New(func(string) providerset.Provider {
			return providerset.Provider{Provider: k}
		}, time.Minute)
		if err != nil {
			t.Fatal(err)
		}
		defer lookups.Close()
		defer time.Sleep(time.Minute) // for the loads under way
		test(t, k, func(payer, user, project string) string {
			names, err := lookups.LookUpKeystoneRoles(t.Context(), tenancy.RoleLookup{
				Payer: payer, User: user, TokenDomain: "own", Scope: v1alpha1.ProjectScope, ID: project,
			})
			return fmt.Sprint(names, err != nil)
		})
	})
}

func TestRolesInUseAreNeverWaitedFor(t *testing.T) {
	inBubble(t, func(t *testing.T, k *keystone, ask ask) {
		ask("acme", "u", "own")
		for range 300 {
			time.Sleep(time.Second)
			if start, got := time.Now(), ask("acme", "u", "own"); got != "[member] false" || time.Since(start) != 0 {
				t.Fatalf("got %s after %v", got, time.Since(start))
			}
		}
		if got := k.calls.Load(); got != 6 {
			t.Errorf("%d calls in five minutes, want 6", got)
		}
	})
}

func TestOutageIsAnErrorAndIsNotKept(t *testing.T) {
	inBubble(t, func(t *testing.T, k *keystone, ask ask) {
		ask("acme", "u", "own")
		k.down.Store(true)
		time.Sleep(time.Minute)
		during := ask("acme", "u", "own")
		k.down.Store(false)
		if after := ask("acme", "u", "own"); during != "[] true" || after != "[member] false" {
			t.Errorf("got %s, then %s", during, after)
		}
	})
}

func TestRolesOfADisabledDomainDoNotCount(t *testing.T) {
	inBubble(t, func(t *testing.T, k *keystone, ask ask) {
		got := fmt.Sprint([]string{ask("acme", "u", "other"), ask("acme", "u", "disabled"), ask("acme", "u", "none")},
			k.calls.Load())
		if want := "[[member] false [] false [] false] 3"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

func TestEachTenantHasItsOwnBudget(t *testing.T) {
	inBubble(t, func(t *testing.T, k *keystone, ask ask) {
		var flood sync.WaitGroup
		for i := range 2000 {
			flood.Go(func() { ask("acme", strconv.Itoa(i), "own") })
		}
		synctest.Wait()
		if start, got := time.Now(), ask("globex", "1999", "own"); got != "[member] false" ||
			time.Since(start) != latency {
			t.Errorf("the other tenant got %s after %v", got, time.Since(start))
		}
		flood.Wait()
		time.Sleep(time.Minute)
		if got := k.calls.Load(); got > 201 {
			t.Errorf("%d calls", got)
		}
	})
}
