package ledger

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// recordingBackend counts the policy files' objects. It records the last problem's reason, and the number of fetches.
type recordingBackend struct {
	files
	reason  atomic.Value
	fetches atomic.Int64
}

func (r *recordingBackend) report(_ context.Context, _ string, _ *Usage, fault *problem) error {
	if r.reason.Store(""); fault != nil {
		r.reason.Store(fault.reason)
	}
	return nil
}

func (r *recordingBackend) fetch(ctx context.Context, slot quota.Slot) (quota.Object, error) {
	r.fetches.Add(1)
	return r.files.fetch(ctx, slot)
}

// leading starts a leader that finds this content in acme's ledger. acme may have two pods, and has one.
func leading(t *testing.T, content string) (*Ledgers, *recordingBackend) {
	w := testworld.Only(t, tenancy.Options{}, testworld.Ours("Tenant", "acme", "{quota: {pods: 2}}")+`---
{apiVersion: v1, kind: Namespace, metadata: {name: acme-web, labels: {tenantgate.io/tenant: acme}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: old, namespace: acme-web}}`)
	api := fake.NewSimpleClientset(&corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemHome, Name: "quota-acme", ResourceVersion: "1"},
		Data:       map[string]string{formatKey: content},
	})
	ledgers, backend := InMemory(w.Store, slog.New(slog.DiscardHandler)), &recordingBackend{files: files{w.Store}}
	ledgers.storage, ledgers.backend = configMaps{api.CoreV1().ConfigMaps(v1alpha1.SystemHome)}, backend
	go func() { _ = ledgers.Settle(t.Context()) }()
	return ledgers, backend
}

func reservePod(t *testing.T, ledgers *Ledgers, name string) error {
	defer time.Sleep(2 * batchDelay) // for the batch to end
	one := quota.Amounts{corev1.ResourcePods: resource.MustParse("1")}
	return ledgers.Reserve(t.Context(), "acme", quota.Amounts{corev1.ResourcePods: resource.MustParse("2")},
		quota.Reservation{
			ID: name, Want: one, Extra: one,
			Write: quota.Write{Slot: quota.Slot{Resource: "pods", Namespace: "acme-web", Name: name}},
		}, false)
}

func isExceeded(err error) bool {
	_, exceeded := errors.AsType[*quota.Exceeded](err)
	return exceeded
}

func TestLedgerHeals(t *testing.T) {
	for _, c := range []struct {
		content, wantReason string
		after               time.Duration
	}{
		{"{oops", "LedgerGarbled", writeDeadline - 5*time.Second},
		{`{"used":{"pods":"-5"}}`, "LedgerGarbled", writeDeadline - 5*time.Second},
		{`{"used":{"pods":"2"},"seen":{"pods":99999999}}`, "", time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			ledgers, backend := leading(t, c.content)
			if err := reservePod(t, ledgers, "early"); err == nil {
				t.Errorf("%s: a pod was admitted by it", c.content)
			}
			if time.Sleep(c.after); c.wantReason != "" && backend.reason.Load() != c.wantReason {
				t.Errorf("%s: the reason is %v", c.content, backend.reason.Load())
			}
			time.Sleep(10 * time.Second)
			second, third := reservePod(t, ledgers, "second"), reservePod(t, ledgers, "third")
			if second != nil || !isExceeded(third) || backend.reason.Load() != "" {
				t.Errorf("%s: afterwards got %v and %v, with the reason %q", c.content, second, third,
					backend.reason.Load())
			}
		})
	}
}

func TestRefusedCreatesSpendTheTenantsLookUps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ledgers, backend := leading(t, "{}")
		left := 3
		ledgers.mayLookUp = func(string) bool { left--; return left >= 0 }
		if err := reservePod(t, ledgers, "second"); err != nil {
			t.Fatal(err)
		}
		for range 10 {
			if err := reservePod(t, ledgers, "third"); !isExceeded(err) {
				t.Fatal(err)
			}
		}
		if got := backend.fetches.Load(); got != 3 {
			t.Errorf("%d look-ups", got)
		}
	})
}

func TestRefusalNamesAConfigMapThatHasTheLedgersName(t *testing.T) {
	api := fake.NewSimpleClientset(&corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemHome, Name: "quota-acme"},
	})
	_, err := configMaps{api.CoreV1().ConfigMaps(v1alpha1.SystemHome)}.read(t.Context(), "acme")
	fault, isProblem := errors.AsType[*problem](err)
	if !isProblem || fault.reason != "LedgerTaken" || !errors.Is(err, quota.ErrUnsettled) {
		t.Errorf("got %v", err)
	}
}
