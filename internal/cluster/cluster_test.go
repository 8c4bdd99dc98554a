package cluster

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/policies/tenancy"
)

type okTransport struct{}

func (okTransport) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(""))}, nil
}

func TestStaleness(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newContact([]string{"tenants", "roles"}, DefaultMaxStaleness)
		open := func(target string) func() error {
			reply, _ := c.observe(okTransport{}).RoundTrip(httptest.NewRequest(http.MethodGet, target, nil)) //nolint:bodyclose // returned
			return reply.Body.Close
		}
		after := func(d time.Duration, wantStale bool) {
			t.Helper()
			time.Sleep(d)
			synctest.Wait()
			if err := c.check(); errors.Is(err, tenancy.ErrNotLoaded) != wantStale {
				t.Fatalf("got %v, want stale=%v", err, wantStale)
			}
		}
		c.start()
		open("/apis/g/v1/tenants?watch=true")
		closeRoles := open("/apis/g/v1/roles?watch=true")
		after(time.Hour, false)

		_ = closeRoles()
		open("/apis/g/v1/roles?limit=500")
		after(4*time.Minute, false)
		_ = open("/apis/g/v1/roles?watch=true")() // fails right after its 200
		after(time.Minute-1, false)
		after(1, true)

		open("/apis/g/v1/roles?watch=true")
		after(settleTime, false)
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
