package cluster

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/cache"
	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const (
	// lookupTTL is short, because an answer is needed only until the informer has caught up.
	lookupTTL = time.Second
	// lookupTimeout is less than the API server's 3-second timeout for the authorization webhook.
	lookupTimeout = 2 * time.Second
	// Each tenant has this budget on each replica.
	lookupsPerSecond = 20
	lookupBurst      = 50
)

// lookups asks the API server for objects that the informers have not delivered.
type lookups struct {
	reader  client.Reader
	dynamic dynamic.Interface
	recent  *cache.Cache[*corev1.Namespace]
	budgets *budget.Budgets
}

func newLookups(reader client.Reader) (*lookups, error) {
	recent, err := cache.New[*corev1.Namespace](cache.Options{Size: 4096, LoadTimeout: lookupTimeout})
	return &lookups{reader: reader, recent: recent, budgets: budget.New(lookupsPerSecond, lookupBurst)}, err
}

// MayLookUp takes one look-up from the tenant's budget, and reports whether one was left. It does not wait.
func (l *lookups) MayLookUp(tenant string) bool { return l.budgets.Of(tenant).Allow() }

// Close frees the cache of look-ups.
func (l *lookups) Close() { l.recent.Close() }

// LookUpNamespace implements state.Cluster.
func (l *lookups) LookUpNamespace(ctx context.Context, lookup tenancy.Lookup) (*corev1.Namespace, error) {
	if lookup.Fresh {
		// Do not join a request in progress either: it may have started before the namespace existed.
		return l.namespace(ctx, lookup)
	}
	// The key includes the payer, so that a tenant never waits for another tenant's exhausted budget.
	return l.recent.Get(ctx, lookup.Payer+"/"+lookup.Namespace,
		func(ctx context.Context) (cache.Answer[*corev1.Namespace], error) {
			namespace, err := l.namespace(ctx, lookup)
			return cache.Answer[*corev1.Namespace]{
				Value: namespace, Expires: time.Now().Add(lookupTTL), Refusal: namespace == nil,
			}, err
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

// LookUpObjects implements state.Cluster.
func (l *lookups) LookUpObjects(
	ctx context.Context, lookup tenancy.Lookup, resource schema.GroupVersionResource, name string,
) (found [][]byte, err error) {
	options := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()}
	err = l.spend(ctx, lookup.Payer, func(ctx context.Context) error {
		list, err := l.dynamic.Resource(resource).Namespace(lookup.Namespace).List(ctx, options)
		for i := 0; err == nil && i < len(list.Items); i++ {
			var raw []byte
			raw, err = list.Items[i].MarshalJSON()
			found = append(found, raw)
		}
		return err
	})
	return found, err
}

func (l *lookups) get(
	ctx context.Context, payer string, key client.ObjectKey, into client.Object,
) (found bool, err error) {
	err = l.spend(ctx, payer, func(ctx context.Context) error { return l.reader.Get(ctx, key, into) })
	return err == nil, client.IgnoreNotFound(err)
}

func (l *lookups) spend(ctx context.Context, payer string, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	if err := l.budgets.Of(payer).Wait(ctx); err != nil {
		return fmt.Errorf("tenant %q needs too many look-ups: %w", payer, err)
	}
	return call(ctx)
}
