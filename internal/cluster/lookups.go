package cluster

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/cache"
	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/policies/rbac"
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

// lookups asks the API server for objects that the informers have not delivered.
type lookups struct {
	reader  client.Reader
	recent  *cache.Cache[*corev1.Namespace]
	budgets *budget.Budgets
}

func newLookups(reader client.Reader) (*lookups, error) {
	recent, err := cache.New[*corev1.Namespace](cache.Options{Size: 4096, LoadTimeout: lookupTimeout})
	return &lookups{reader: reader, recent: recent, budgets: budget.New(lookupsPerSecond, lookupBurst)}, err
}

// Close frees the cache of look-ups.
func (l *lookups) Close() { l.recent.Close() }

// LookUpNamespace implements state.Cluster.
func (l *lookups) LookUpNamespace(ctx context.Context, lookup tenancy.Lookup) (*corev1.Namespace, error) {
	if lookup.Fresh {
		// Not even a flight under way will do: it may have started before the namespace existed.
		return l.namespace(ctx, lookup)
	}
	// The payer is in the key so that no tenant waits on another's empty budget.
	return l.recent.Get(ctx, lookup.Payer+"/"+lookup.Namespace, func(ctx context.Context) (cache.Answer[*corev1.Namespace], error) {
		namespace, err := l.namespace(ctx, lookup)
		return cache.Answer[*corev1.Namespace]{Value: namespace, Expires: time.Now().Add(lookupTTL), Refusal: namespace == nil}, err
	})
}

func (l *lookups) namespace(ctx context.Context, lookup tenancy.Lookup) (*corev1.Namespace, error) {
	var namespace corev1.Namespace
	if found, err := l.get(ctx, lookup.Payer, client.ObjectKey{Name: lookup.Namespace}, &namespace); !found {
		return nil, err
	}
	return &namespace, nil
}

// LookUpRole implements state.Cluster.
func (l *lookups) LookUpRole(ctx context.Context, lookup tenancy.Lookup, name string) (rbac.Rules, error) {
	var role rbacv1.Role
	var clusterRole rbacv1.ClusterRole
	var into client.Object = &role
	if lookup.Namespace == "" {
		into = &clusterRole
	}
	if found, err := l.get(ctx, lookup.Payer, client.ObjectKey{Namespace: lookup.Namespace, Name: name}, into); !found {
		return nil, err
	}
	return append(append(rbac.Rules{}, role.Rules...), clusterRole.Rules...), nil
}

func (l *lookups) get(ctx context.Context, payer string, key client.ObjectKey, into client.Object) (found bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	if err := l.budgets.Of(payer).Wait(ctx); err != nil {
		return false, fmt.Errorf("tenant %q asks for too many unknown objects: %w", payer, err)
	}
	err = l.reader.Get(ctx, key, into)
	return err == nil, client.IgnoreNotFound(err)
}
