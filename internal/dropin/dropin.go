// Package dropin implements "tenantgate keystone-auth", a drop-in replacement for k8s-keystone-auth. It uses
// tenantgate's Keystone provider, cache and server. It decides how users are named, and syncs their namespaces and
// RoleBindings. Package keystoneauth decides access.
package dropin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/cache"
	"github.com/tenantgate/tenantgate/internal/serving/listen"
	"github.com/tenantgate/tenantgate/internal/serving/webhooks"
	"github.com/tenantgate/tenantgate/internal/telemetry"
	"github.com/tenantgate/tenantgate/policies/keystoneauth"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/keystone"
)

// Config holds the flags of "tenantgate keystone-auth".
type Config struct {
	Listen string
	// OpsListen is the address for metrics and probes. If it is empty, they are not served.
	OpsListen string
	TLS       listen.TLSFiles
	Keystone  Keystone

	Policy, Sync Source
	// Cluster returns the connection to the cluster. Its error counts only if a ConfigMap or sync needs the cluster.
	Cluster     func() (*rest.Config, error)
	CacheTTL    time.Duration
	DecisionLog io.Writer
	Verbosity   telemetry.Verbosity
	Log         *slog.Logger
}

// Keystone says how to connect to Keystone.
type Keystone struct{ URL, CAFile string }

// ProviderConfig returns the configuration of the Keystone provider. It allows plain HTTP, as k8s-keystone-auth does.
func (k Keystone) ProviderConfig() providers.Config {
	spec := &v1alpha1.Keystone{URL: k.URL}
	spec.AllowPlainHTTP = strings.HasPrefix(k.URL, "http:")
	if k.CAFile != "" {
		spec.CA = &v1alpha1.Input{File: k.CAFile}
	}
	return providers.Config{
		Spec: &v1alpha1.IdentityProviderSpec{Keystone: spec}, Read: func(input *v1alpha1.Input) ([]byte, error) {
			return os.ReadFile(input.File)
		},
	}
}

// Run serves until ctx ends.
func Run(ctx context.Context, config Config) (err error) {
	r := &reviews{ttl: config.CacheTTL, log: config.Log}
	metrics, connection := telemetry.NewMetrics(), config.Keystone.ProviderConfig()
	connection.Observe = func(status int, took time.Duration) { metrics.ObserveUpstream("keystone", status, took) }
	if r.provider, err = keystone.NewBare(connection, IdentityOf); err != nil {
		return err
	}
	if r.verdicts, err = cache.New[verdict](cache.Options{Size: 50_000, LoadTimeout: 10 * time.Second}); err != nil {
		return err
	}
	defer r.verdicts.Close()
	metrics.ExportCache("tokens", r.verdicts.Stats)
	tasks, err := r.load(ctx, config)
	if err != nil {
		return err
	}
	hooks := &webhooks.Webhooks{
		Authenticator: r, Authorizer: r, Metrics: metrics, Loaded: func() error { return nil },
		Decisions: telemetry.NewDecisionLog(config.DecisionLog, config.Verbosity, metrics, config.Log),
	}
	certificates, err := config.TLS.Load(hooks.Metrics, config.Log)
	if err != nil {
		return err
	}
	endpoints := []listen.Endpoint{
		{Flag: "--listen", Address: config.Listen, TLS: certificates.Config(), Handler: hooks.OneRoute()},
	}
	if config.OpsListen != "" {
		endpoints = append(endpoints, listen.Endpoint{
			Flag: "--ops-listen", Address: config.OpsListen, Handler: listen.OpsHandler(ctx.Err, hooks.Metrics),
		})
	}
	servers, _, err := listen.All(ctx, endpoints, config.Log)
	if err != nil {
		return err
	}
	return listen.RunAll(ctx, 0, append(append(tasks, certificates.Follow, hooks.Decisions.Run), servers...))
}

// load reads the policy and the sync configuration, and returns the tasks that reload them. It needs a cluster only to
// read a ConfigMap, or to sync namespaces or RoleBindings.
func (r *reviews) load(ctx context.Context, config Config) ([]listen.Task, error) {
	connection, noCluster := config.Cluster()
	if noCluster == nil {
		connection.QPS = -1 // no client-side rate limit: the token cache already limits the calls
		r.api, noCluster = kubernetes.NewForConfig(connection)
	}
	if noCluster != nil && config.Policy.ConfigMap+config.Sync.ConfigMap != "" {
		return nil, fmt.Errorf("a ConfigMap needs a cluster: %w", noCluster)
	}
	r.sync.Store(&syncState{SyncConfig: &SyncConfig{}})
	followPolicy, policyErr := config.Policy.Load(ctx, r.api, PolicyKey, r.log,
		func(name string, content []byte) error {
			policy, err := keystoneauth.Parse(name, content)
			if content == nil || err == nil {
				r.policy.Store(policy)
				return nil
			}
			return err
		})
	followSync, syncErr := config.Sync.Load(ctx, r.api, SyncKey, r.log, func(name string, content []byte) error {
		settings, err := ParseSyncConfig(name, content)
		if err == nil && len(settings.DataTypes) > 0 && noCluster != nil {
			err = fmt.Errorf("%s: data-types-to-sync needs a cluster: %w", name, noCluster)
		}
		if err == nil {
			r.sync.Store(&syncState{settings, rand.Text()})
		}
		return err
	})
	return []listen.Task{followPolicy, followSync}, errors.Join(policyErr, syncErr)
}
