package registration

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/install"
	"github.com/tenantgate/tenantgate/internal/testworld"
)

var start = time.Now()

var ok = testworld.OK

// newCluster has webhooks that call the Service of this name.
func newCluster(service string) client.WithWatch {
	config := clientConfig{
		Service: &admissionregistrationv1.ServiceReference{Namespace: v1alpha1.SystemHome, Name: service},
	}
	validating := &admissionregistrationv1.ValidatingWebhookConfiguration{
		Webhooks: []admissionregistrationv1.ValidatingWebhook{{ClientConfig: config}},
	}
	mutating := &admissionregistrationv1.MutatingWebhookConfiguration{
		Webhooks: []admissionregistrationv1.MutatingWebhook{{ClientConfig: config}},
	}
	validating.Name, mutating.Name = install.Name, install.Name
	return fake.NewClientBuilder().WithObjects(validating, mutating).Build()
}

func newReplica(api client.Client, started time.Time) *Keeper {
	return &Keeper{
		API: api, Hosts: []string{install.ServiceHost}, SetExpiry: func(time.Time) {},
		Log: slog.New(slog.DiscardHandler), started: started,
	}
}

func registered(t *testing.T, api client.Client) (path string, ca []byte) {
	t.Helper()
	var stored admissionregistrationv1.ValidatingWebhookConfiguration
	ok(t, api.Get(t.Context(), client.ObjectKey{Name: install.Name}, &stored))
	config := stored.Webhooks[0].ClientConfig
	if config.Service.Path != nil {
		path = *config.Service.Path
	}
	return path, config.CABundle
}

func accepts(k *Keeper, path string) (reached bool) {
	k.Guard(http.HandlerFunc(func(_ http.ResponseWriter, in *http.Request) { reached = in.URL.Path == "/validate" })).
		ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, path, nil))
	return reached
}

func TestOnlyTheRegisteredPathIsAccepted(t *testing.T) {
	api := newCluster(install.Name)
	replica := newReplica(api, start)
	if replica.Ready() == nil || accepts(replica, "/validate") {
		t.Error("the replica serves before it has its secrets")
	}
	ok(t, replica.reconcile(t.Context(), start))
	path, ca := registered(t, api)
	if replica.Ready() != nil || !accepts(replica, path) || !bytes.Equal(ca, replica.CA()) {
		t.Errorf("the replica does not serve %s with the registered CA", path)
	}
	stamp, signature, _ := strings.Cut(path, "-")
	for _, forged := range []string{
		"/validate", "/", stamp + "-/validate", stamp + "9-" + signature, "/0-" + signature, "/+" + path[1:],
	} {
		if accepts(replica, forged) {
			t.Errorf("%s is accepted", forged)
		}
	}
}

func TestPathIsReplacedWithAnOverlap(t *testing.T) {
	for name, after := range map[string]time.Duration{"a new replica": time.Minute, "age": pathLifetime + time.Minute} {
		api, now := newCluster(install.Name), start.Add(after)
		first := newReplica(api, start)
		ok(t, first.reconcile(t.Context(), start))
		old, _ := registered(t, api)
		replacer := first
		if name == "a new replica" {
			replacer = newReplica(api, now)
		}
		ok(t, replacer.reconcile(t.Context(), now))
		current, _ := registered(t, api)
		for _, passed := range []time.Duration{0, pathOverlap - time.Second, pathOverlap + time.Second} {
			for _, replica := range []*Keeper{first, replacer} {
				ok(t, replica.reconcile(t.Context(), now.Add(passed)))
				if !accepts(replica, current) || accepts(replica, old) != (passed < pathOverlap) {
					t.Errorf("%s, after %s: the new path is accepted: %t; the old one: %t",
						name, passed, accepts(replica, current), accepts(replica, old))
				}
			}
		}
		late := newReplica(api, now.Add(time.Minute))
		if ok(t, late.reconcile(t.Context(), late.started)); accepts(late, old) || !accepts(late, current) {
			t.Errorf("%s: a later replica accepts the retired path, or not the one in use", name)
		}
	}
}

func TestReplicaThatLosesTheRaceTakesTheWinnersCA(t *testing.T) {
	api := newCluster(install.Name)
	winner := newReplica(api, start)
	loser := newReplica(interceptor.NewClient(api, interceptor.Funcs{
		Create: func(ctx context.Context, api client.WithWatch, object client.Object, _ ...client.CreateOption) error {
			ok(t, winner.reconcile(ctx, start))
			return api.Create(ctx, object)
		},
	}), start)
	if err := loser.reconcile(t.Context(), start); !isRace(err) || loser.Ready() == nil {
		t.Fatalf("got %v", err)
	}
	ok(t, loser.reconcile(t.Context(), start))
	if _, ca := registered(t, api); !bytes.Equal(loser.CA(), winner.CA()) || !bytes.Equal(ca, winner.CA()) {
		t.Error("there are two CAs")
	}
}

func TestBrokenSecretKeepsTheLastGoodOne(t *testing.T) {
	for _, key := range []string{caKey, caPrivateKey, pathKey, corev1.TLSCertKey, corev1.TLSPrivateKeyKey} {
		api, secret := newCluster(install.Name), &corev1.Secret{}
		replica := newReplica(api, start)
		ok(t, replica.reconcile(t.Context(), start))
		ok(t, api.Get(t.Context(), secretName, secret))
		delete(secret.Data, key)
		ok(t, api.Update(t.Context(), secret))
		err := replica.reconcile(t.Context(), start)
		path, oldCA := registered(t, api)
		if !errors.Is(err, errBrokenSecret) || !accepts(replica, path) || replica.Certificate() == nil {
			t.Errorf("without %s: got %v", key, err)
		}

		ok(t, api.Delete(t.Context(), secret))
		ok(t, replica.reconcile(t.Context(), start))
		if path, ca := registered(t, api); !accepts(replica, path) || bytes.Equal(ca, oldCA) {
			t.Error("deleting the Secret did not bring a new CA")
		}
	}
}

func TestPathIsGivenToNoOtherService(t *testing.T) {
	api := newCluster("other")
	err := newReplica(api, start).reconcile(t.Context(), start)
	if path, _ := registered(t, api); !errors.Is(err, errOtherEndpoint) || path != "" {
		t.Errorf("got %v and the path %q", err, path)
	}
}

func TestMissingWebhooksAreNotCreated(t *testing.T) {
	replica := newReplica(fake.NewClientBuilder().Build(), start)
	if err := replica.reconcile(t.Context(), start); !apierrors.IsNotFound(err) || replica.Ready() == nil {
		t.Errorf("got %v", err)
	}
}
