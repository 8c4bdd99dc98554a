package service

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/internal/sandbox"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/internal/state/cluster"
	"github.com/tenantgate/tenantgate/internal/state/files"
	"github.com/tenantgate/tenantgate/internal/state/keystoneroles"
	"github.com/tenantgate/tenantgate/internal/telemetry"
	"github.com/tenantgate/tenantgate/tokenreview"
)

// State is all that reviews decide by. It is a tenancy.Source.
type State struct {
	*state.Store
	Authenticator *tokenreview.Authenticator

	roles     *keystoneroles.Lookups
	pool      *sandbox.Pool
	accounts  *accounts
	metrics   *telemetry.Metrics
	loginKeys *tokenreview.LoginKeys
	// Either may be nil.
	cluster *cluster.Cluster
	files   *files.Source
	ignored atomic.Pointer[[]string]
}

// Read returns the state as it is now, and does not follow it. Without
// withSecrets, the cluster's providers do not work. Close it after use.
func Read(ctx context.Context, config Config, withSecrets bool) (*State, error) {
	s, err := open(ctx, config)
	if err != nil || s.cluster == nil {
		return s, err
	}
	if err := s.cluster.ReadOnce(ctx, s.Store, withSecrets); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// open reads the files, and does not yet contact the cluster.
func open(ctx context.Context, config Config) (_ *State, err error) {
	s := &State{
		loginKeys: &tokenreview.LoginKeys{}, metrics: telemetry.NewMetrics(),
		pool: sandbox.New(cmp.Or(config.RegoWorkers, sandbox.DefaultWorkers), config.Log),
	}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	sometimes := &rate.Sometimes{First: 10, Interval: time.Second}
	config.Tenancy.PolicyFailed = func(err error) {
		sometimes.Do(func() { config.Log.Warn("a system policy failed", "cause", err) })
	}
	if config.Cluster == nil {
		s.Store = state.New(config.Tenancy, nil, config.Log)
	} else {
		if s.cluster, err = cluster.New(config.Cluster, config.MaxStaleness, config.Log); err != nil {
			return nil, err
		}
		s.cluster.AssumeAdmission = config.AuditOnly
		s.cluster.Inventory, s.cluster.Publishable = config.Rego.Inventory, kinds.Publishable(config.PublishKinds)
		s.Store = state.New(config.Tenancy, s.cluster, config.Log)
	}
	s.SetAdmission(config.AuditOnly || config.AssumeAdmission && s.cluster == nil)
	s.accounts = newAccounts(s.Store, config)
	s.pool.Meters = s.accounts.rego
	s.ObserveUpstream = s.metrics.ObserveUpstream
	if config.PolicyDir != "" || config.ABACFile != "" {
		s.files = &files.Source{
			Dir: config.PolicyDir, ABACFile: config.ABACFile, Options: config.Tenancy, HasCluster: s.cluster != nil,
			Paths: config.PolicyPaths, Rego: config.Rego, Sandbox: s.pool.Unmetered(),
		}
		loaded, err := s.files.Load()
		if err != nil {
			return nil, err
		}
		s.SetFiles(loaded)
		debug.FreeOSMemory() // parsing takes many times what is kept
		config.Log.Info("read the policy files", "objects", len(loaded.Objects))
	}
	if config.LoginKeyFile == "" {
		loginKeysFromSecret(ctx, s.loginKeys, s.Store, config.Log)
	}
	config.Tokens.LoginKeys = s.loginKeys
	var lookupsErr error
	s.Authenticator, err = tokenreview.New(s.Store, config.Tokens)
	s.roles, lookupsErr = keystoneroles.New(s.Provider, config.RoleCacheTTL)
	if err = errors.Join(err, lookupsErr); err != nil {
		return nil, err
	}
	return s, nil
}

// EachObject visits the objects of the cluster, or with none those of the files.
func (s *State) EachObject(ctx context.Context, namespace string, wanted func(schema.GroupResource) bool, visit func(
	resource string, object *unstructured.Unstructured,
) error) error {
	if s.cluster != nil {
		return s.cluster.EachObject(ctx, namespace, wanted, visit)
	}
	return s.EachFileObject(namespace, wanted, visit)
}

// Close frees the caches, and ends the sandbox.
func (s *State) Close() {
	s.pool.Close()
	if s.Authenticator != nil {
		s.Authenticator.Close()
	}
	if s.roles != nil {
		s.roles.Close()
	}
	if s.cluster != nil {
		s.cluster.Close()
	}
}
