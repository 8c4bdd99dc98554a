package cluster

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/cache"
	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const (
	// An answer is needed only until the informer has caught up.
	lookupTTL = time.Second
	// lookupTimeout is within the API server's 3 seconds for an authorization.
	lookupTimeout = 2 * time.Second
	// Each tenant's budget, on each replica.
	lookupsPerSecond = 20
	lookupBurst      = 50
)

// lookups asks the API server for namespaces that the informer has not delivered.
type lookups struct {
	reader  client.Reader
	recent  *cache.Cache[*corev1.Namespace]
	budgets *budget.Budgets
}

func newLookups(reader client.Reader) (*lookups, error) {
	recent, err := cache.New[*corev1.Namespace](cache.Options{Size: 4096, LoadTimeout: lookupTimeout})
	return &lookups{reader: reader, recent: recent, budgets: budget.New(lookupsPerSecond, lookupBurst)}, err
}

func (l *lookups) close() { l.recent.Close() }

// LookUpNamespace implements state.Cluster.
func (l *lookups) LookUpNamespace(ctx context.Context, lookup tenancy.Lookup) (*corev1.Namespace, error) {
	if lookup.Fresh {
		// Not even a flight under way will do: it may have started before the namespace existed.
		ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
		defer cancel()
		return l.get(ctx, lookup)
	}
	// The payer is in the key so that no tenant waits on another's empty budget.
	return l.recent.Get(ctx, lookup.Payer+"/"+lookup.Namespace, func(ctx context.Context) (cache.Answer[*corev1.Namespace], error) {
		namespace, err := l.get(ctx, lookup)
		return cache.Answer[*corev1.Namespace]{Value: namespace, Expires: time.Now().Add(lookupTTL), Refusal: namespace == nil}, err
	})
}

func (l *lookups) get(ctx context.Context, lookup tenancy.Lookup) (*corev1.Namespace, error) {
	if err := l.budgets.Of(lookup.Payer).Wait(ctx); err != nil {
		return nil, fmt.Errorf("tenant %q asks for too many unknown namespaces: %w", lookup.Payer, err)
	}
	var namespace corev1.Namespace
	switch err := l.reader.Get(ctx, client.ObjectKey{Name: lookup.Namespace}, &namespace); {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return &namespace, nil
}
