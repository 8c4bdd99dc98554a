// Package service puts tenantgate together: sources, store, reviews, listeners
// and controller, started and stopped as one.
package service

import (
	"context"
	"io"
	"log/slog"
	"net"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/tenantgate/tenantgate/admission"
	"github.com/tenantgate/tenantgate/internal/controller"
	"github.com/tenantgate/tenantgate/internal/ledger"
	"github.com/tenantgate/tenantgate/internal/serving/listen"
	"github.com/tenantgate/tenantgate/internal/serving/webhooks"
	"github.com/tenantgate/tenantgate/internal/state/files"
	"github.com/tenantgate/tenantgate/internal/telemetry"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/subjectaccessreview"
	"github.com/tenantgate/tenantgate/tokenreview"
)

// Config is what "tenantgate serve" was told.
type Config struct {
	Listen, OpsListen string
	TLS               listen.TLSFiles
	// LoginListen is empty for no login listener.
	LoginListen  string
	LoginTLS     listen.TLSFiles
	LoginKeyFile string
	// ShutdownDelay is how long /readyz fails before the listeners close.
	ShutdownDelay time.Duration

	// At least one of PolicyDir and Cluster is set.
	PolicyDir, ABACFile string
	// PolicyPaths are read in place of PolicyDir, for a scenario.
	PolicyPaths     []string
	Cluster         *rest.Config
	MaxStaleness    time.Duration
	PriorityLevel   string
	AssumeAdmission bool

	Tenancy      tenancy.Options
	Tokens       tokenreview.Options
	Admission    admission.Options
	Rego         files.RegoOptions
	PublishKinds []schema.GroupVersionKind
	// ViewsListen is empty for no aggregated API.
	ViewsListen  string
	RegoWorkers  int
	RoleCacheTTL time.Duration
	// ReviewMillis and RegoMillis are a tenant's default shares of each second. Zero is no limit.
	ReviewMillis, RegoMillis int

	// AuditOnly changes no outcome, and nothing in the cluster that could.
	AuditOnly   bool
	DecisionLog io.Writer
	Verbosity   telemetry.Verbosity
	Log         *slog.Logger
	// Listening, if set, is told the webhooks' address.
	Listening func(net.Addr)
}

type task = listen.Task

// Run serves until ctx ends or a listener fails.
func Run(ctx context.Context, config Config) error {
	state, err := open(ctx, config)
	if err != nil {
		return err
	}
	defer state.Close()
	ledgers := ledger.InMemory(state.Store, config.Log)
	if state.cluster != nil {
		if ledgers, err = ledger.InCluster(config.Cluster, state.cluster, state.Store, config.Log); err != nil {
			return err
		}
	}
	state.export(ledgers)
	decisions := telemetry.NewDecisionLog(config.DecisionLog, config.Verbosity, state.metrics, config.Log)
	followers, err := state.followers(config, ledgers)
	if err != nil {
		return err
	}
	config.Admission.InFiles, config.Admission.Quota = state.InFiles, pausingLedgers{ledgers}
	config.Admission.Inventory, config.Admission.Ignored = config.Rego.Inventory, state.IgnoredParts
	state.followTenants(ctx)
	servers, err := listenAll(ctx, config, &webhooks.Webhooks{
		Authenticator: state.Authenticator,
		Authorizer:    subjectaccessreview.New(state),
		Admitter:      admission.New(state, config.Admission),
		Loaded:        func() error { _, err := state.Snapshot(); return err },
		Accounts:      webhooks.Accounts{Turns: state.accounts.reviews, Snapshot: state.Snapshot},
		Metrics:       state.metrics,
		Decisions:     decisions,
		AuditOnly:     config.AuditOnly,
	}, state)
	if err != nil {
		return err
	}
	return listen.RunAll(ctx, config.ShutdownDelay, slices.Concat(followers, servers, []task{decisions.Run}))
}

// followers returns the tasks that keep the state, and the cluster, up to date.
func (s *State) followers(config Config, ledgers *ledger.Ledgers) (tasks []task, err error) {
	tasks = append(tasks,
		func(ctx context.Context) error { return s.reportThrottled(ctx, config.Log) },
		func(ctx context.Context) error { return s.followIgnored(ctx, config.Log) },
	)
	if s.cluster == nil {
		tasks = append(tasks, ledgers.Settle)
	} else {
		leader := &controller.Controller{
			Client: s.cluster.Client, Cache: s.cluster.Cache, Store: s.Store, CanSignLogins: s.loginKeys.Present,
			Cluster: s.cluster, Kinds: s.cluster.Publishable, Sandbox: s.pool, PriorityLevel: config.PriorityLevel,
			Settle: ledgers.Settle, AuditOnly: config.AuditOnly,
			Inventory: config.Rego.Inventory, IgnoredInFiles: s.lastIgnored,
		}
		tasks = append(tasks,
			func(ctx context.Context) error { return s.cluster.Run(ctx, s.Store) },
			func(ctx context.Context) error {
				return controller.WhileLeading(ctx, config.Cluster, config.Log, leader.Run)
			},
		)
	}
	if s.files != nil {
		tasks = append(tasks, func(ctx context.Context) error {
			s.files.Watch(ctx, s.SetFiles, config.Log)
			return nil
		})
	}
	if config.LoginKeyFile == "" {
		return tasks, nil
	}
	reload, err := loginKeysFromFile(s.loginKeys, config.LoginKeyFile, config.Log)
	return append(tasks, reload), err
}
