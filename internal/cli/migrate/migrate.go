// Package migrate plans a move from k8s-keystone-auth to tenantgate. It decides which objects give Keystone's users the
// access that they have today, except for access that leaks between domains. It also reports what it cannot carry over.
package migrate

import (
	"context"
	"errors"
	"log/slog"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/dropin"
	"github.com/tenantgate/tenantgate/internal/kube"
	"github.com/tenantgate/tenantgate/policies/keystoneauth"
	"github.com/tenantgate/tenantgate/providers/keystone"
)

// Config holds the flags of "tenantgate migrate keystone-auth".
type Config struct {
	Keystone          dropin.Keystone
	Credential, Cloud string
	Policy, Sync      dropin.Source
	// Cluster may be nil.
	Cluster *rest.Config
	// Assign maps a namespace to its Keystone domain, for namespaces whose domain cannot be worked out.
	Assign map[string]string
}

// Plan holds the objects to apply, in order, and notes for the operator.
type Plan struct {
	Objects []metav1.Object
	Notes   []string
}

// today is the setup before the migration.
type today struct {
	*keystone.Census
	policy keystoneauth.Policy
	sync   *dropin.SyncConfig
	// The lists below are empty if hasCluster is false.
	hasCluster      bool
	namespaces      corev1.NamespaceList
	bindings        rbacv1.RoleBindingList
	clusterBindings rbacv1.ClusterRoleBindingList
	tenants         v1alpha1.TenantList
}

// KeystoneAuth reads Keystone, the policy and the cluster, and returns a plan. It changes nothing.
func KeystoneAuth(ctx context.Context, config Config) (*Plan, error) {
	t := &today{sync: &dropin.SyncConfig{}}
	api, err := t.readCluster(ctx, config)
	if err != nil {
		return nil, err
	}
	log := slog.New(slog.DiscardHandler)
	_, policyErr := config.Policy.Load(ctx, api, dropin.PolicyKey, log, func(name string, content []byte) error {
		policy, err := keystoneauth.Parse(name, content)
		if err == nil {
			t.policy = *policy
		}
		return err
	})
	_, syncErr := config.Sync.Load(ctx, api, dropin.SyncKey, log, func(name string, content []byte) (err error) {
		t.sync, err = dropin.ParseSyncConfig(name, content)
		return err
	})
	if err := errors.Join(policyErr, syncErr); err != nil {
		return nil, err
	}
	provider := config.Keystone.ProviderConfig()
	provider.Spec.Keystone.Credential = &v1alpha1.Input{File: config.Credential}
	provider.Spec.Keystone.Cloud = config.Cloud
	if t.Census, err = keystone.TakeCensus(ctx, provider); err != nil {
		return nil, err
	}
	return t.plan(provider.Spec.Keystone, config.Assign)
}

func (t *today) readCluster(ctx context.Context, config Config) (kubernetes.Interface, error) {
	t.hasCluster = config.Cluster != nil
	if !t.hasCluster {
		if config.Policy.ConfigMap+config.Sync.ConfigMap != "" {
			return nil, errors.New("a ConfigMap needs --kubeconfig")
		}
		return nil, nil
	}
	objects, err := kube.NewClient(config.Cluster)
	if err != nil {
		return nil, err
	}
	// Before tenantgate is installed there are no Tenants to list.
	err = errors.Join(objects.List(ctx, &t.namespaces), objects.List(ctx, &t.bindings),
		objects.List(ctx, &t.clusterBindings), client.IgnoreNotFound(objects.List(ctx, &t.tenants)))
	if err != nil {
		return nil, err
	}
	return kubernetes.NewForConfig(config.Cluster)
}
