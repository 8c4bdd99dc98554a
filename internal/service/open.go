package service

import (
	"context"
	"errors"
	"runtime/debug"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/internal/config"
	"github.com/tenantgate/tenantgate/internal/install"
	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/internal/registration"
	"github.com/tenantgate/tenantgate/internal/sandbox"
	"github.com/tenantgate/tenantgate/internal/serving/login"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/internal/state/cluster"
	"github.com/tenantgate/tenantgate/internal/state/files"
	"github.com/tenantgate/tenantgate/internal/state/keystoneroles"
	"github.com/tenantgate/tenantgate/internal/telemetry"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/tokenreview"
)

// State holds everything that reviews are decided by. It implements tenancy.Source.
type State struct {
	*state.Store
	Authenticator *tokenreview.Authenticator

	roles     *keystoneroles.Lookups
	pool      *sandbox.Pool
	accounts  *accounts
	metrics   *telemetry.Metrics
	loginKeys *tokenreview.LoginKeys
	// login is nil unless the server has the login listener or the console.
	login *login.Desk
	// cluster and files are nil if that source is not configured.
	cluster *cluster.Cluster
	files   *files.Source
	ignored atomic.Pointer[[]string]
	// registration is nil unless the server makes its own certificates.
	registration *registration.Keeper
	// leakingBindings stays zero unless the cluster is managed.
	leakingBindings atomic.Int64
}

// Read returns the current state and does not watch for changes. The cluster's identity providers work only if
// withSecrets is true. Close the state after use.
func Read(ctx context.Context, inputs Inputs, withSecrets bool) (*State, error) {
	// A command shares its process with no tenant, so it is never throttled.
	inputs.Policy.TenantReviewMillis, inputs.Policy.TenantRegoMillis = 0, 0
	inputs.Sources.RoleCacheTTL = time.Hour // a user's roles must not change in the middle of a report
	s, err := open(ctx, inputs, config.Default().Serving)
	if err != nil || s.cluster == nil {
		return s, err
	}
	if err := s.cluster.ReadOnce(ctx, s.Store, withSecrets); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// open reads the policy files. It does not contact the cluster yet.
func open(ctx context.Context, inputs Inputs, serving config.Serving) (_ *State, err error) {
	policy, sources, log := inputs.Policy, inputs.Sources, inputs.Log
	s := &State{
		loginKeys: &tokenreview.LoginKeys{}, metrics: telemetry.NewMetrics(),
		pool: sandbox.New(serving.RegoWorkers, log),
	}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	options := tenancyOptions(inputs)
	if inputs.Cluster == nil {
		s.Store = state.New(options, nil, log)
	} else {
		if s.cluster, err = cluster.New(inputs.Cluster, sources.MaxStaleness, log); err != nil {
			return nil, err
		}
		s.cluster.AssumeAdmission, s.cluster.Install = policy.AuditOnly(), install.OptionsOf(policy)
		s.cluster.Inventory = policy.InventoryKinds.GVKs()
		s.cluster.Publishable = kinds.Publishable(policy.PublishKinds.GVKs())
		s.Store = state.New(options, s.cluster, log)
	}
	s.SetAdmission(policy.AuditOnly() || sources.AssumeAdmission && s.cluster == nil)
	s.accounts = newAccounts(s.Store, policy)
	s.pool.Meters = s.accounts.rego
	s.ObserveUpstream = s.metrics.ObserveUpstream
	if sources.HasFiles() {
		if err := s.loadFiles(inputs, options); err != nil {
			return nil, err
		}
	}
	if serving.LoginKeyFile == "" {
		loginKeysFromSecret(ctx, s.loginKeys, s.Store, log)
	}
	var lookupsErr error
	s.Authenticator, err = tokenreview.New(
		s.Store, tokenreview.Options{CacheTTL: sources.TokenCacheTTL, LoginKeys: s.loginKeys})
	s.roles, lookupsErr = keystoneroles.New(s.Provider, sources.RoleCacheTTL)
	if err = errors.Join(err, lookupsErr); err != nil {
		return nil, err
	}
	if serving.LoginListen != "" || serving.Console {
		s.login = login.New(s.Authenticator.LogIn, s.metrics, log)
	}
	return s, nil
}

func tenancyOptions(inputs Inputs) tenancy.Options {
	options := inputs.Policy.Tenancy()
	options.Now = inputs.Now
	sometimes := &rate.Sometimes{First: 10, Interval: time.Second}
	options.PolicyFailed = func(err error) {
		sometimes.Do(func() { inputs.Log.Warn("a system policy failed", "cause", err) })
	}
	return options
}

func (s *State) loadFiles(inputs Inputs, options tenancy.Options) error {
	s.files = &files.Source{
		Dir: inputs.Sources.PolicyDir, ABACFile: inputs.Sources.ABACPolicyFile, Paths: inputs.PolicyPaths,
		Options: options, HasCluster: s.cluster != nil, Sandbox: s.pool.Unmetered(),
		Rego: files.RegoOptions{
			Inventory: inputs.Policy.InventoryKinds.GVKs(), Deletes: inputs.Policy.GatekeeperDeletes,
		},
	}
	loaded, err := s.files.Load()
	if err != nil {
		return err
	}
	s.SetFiles(loaded)
	debug.FreeOSMemory() // parsing allocates many times more memory than its result keeps
	inputs.Log.Info("read the policy files", "objects", len(loaded.Objects))
	return nil
}

// EachObject visits the objects of the cluster. Without a cluster, it visits those of the policy files.
func (s *State) EachObject(ctx context.Context, namespace string, wanted func(schema.GroupResource) bool, visit func(
	resource string, object *unstructured.Unstructured,
) error) error {
	if s.cluster != nil {
		return s.cluster.EachObject(ctx, namespace, wanted, visit)
	}
	return s.EachFileObject(namespace, wanted, visit)
}

// Close frees the caches and stops the sandbox's processes.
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
