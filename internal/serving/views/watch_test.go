package views

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

type countingSource struct {
	*testworld.World
	reads atomic.Int64
}

func (s *countingSource) Snapshot() (*tenancy.Snapshot, error) {
	s.reads.Add(1)
	return s.World.Snapshot()
}

func TestIdleWatchDoesNoWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &countingSource{World: testworld.New(t, tenancy.Options{})}
		h := &handler{lifetime: t.Context(), source: source, lists: budget.New(1, 1), feed: source.Feed(t.Context())}
		ctx, stop := context.WithCancel(request.WithUser(t.Context(), testworld.User("alice@acme")))
		out := httptest.NewRecorder()
		go func() {
			_ = h.serve("projects", out, httptest.NewRequestWithContext(ctx, http.MethodGet, "/?watch=true", nil))
		}()
		readsAfter := func(tenant string) int64 {
			before := source.reads.Load()
			source.Put(&corev1.Namespace{
				ObjectMeta: metav1.ObjectMeta{
					Name: tenant + "-new", Labels: map[string]string{v1alpha1.TenantKey: tenant},
				},
			})
			time.Sleep(time.Minute)
			return source.reads.Load() - before
		}
		time.Sleep(time.Minute)
		if foreign, own := readsAfter("globex"), readsAfter("acme"); foreign > 0 || own == 0 {
			t.Errorf("%d reads after a neighbour's change, and %d after its own", foreign, own)
		}
		stop()
		if synctest.Wait(); !strings.Contains(out.Body.String(), `"acme-new"`) {
			t.Errorf("got %s", out.Body)
		}
	})
}
