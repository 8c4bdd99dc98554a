// Package service assembles a tenantgate server: the sources, the store, the reviews, the listeners and the
// controller. It starts and stops them together.
package service

import (
	"context"
	"io"
	"log/slog"
	"net"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/tenantgate/tenantgate/admission"
	"github.com/tenantgate/tenantgate/internal/config"
	"github.com/tenantgate/tenantgate/internal/controller"
	"github.com/tenantgate/tenantgate/internal/hostclaims"
	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/internal/ledger"
	"github.com/tenantgate/tenantgate/internal/serving/gateway"
	"github.com/tenantgate/tenantgate/internal/serving/listen"
	"github.com/tenantgate/tenantgate/internal/serving/webhooks"
	"github.com/tenantgate/tenantgate/internal/telemetry"
	"github.com/tenantgate/tenantgate/subjectaccessreview"
)

// Inputs is what decisions are based on. A server needs it, and so does a command that only reads the state.
type Inputs struct {
	Policy  config.Policy
	Sources config.Sources
	// Cluster is nil if only files are read. The caller loads it, so Sources.Kubeconfig is not used here.
	Cluster *rest.Config
	Log     *slog.Logger

	// PolicyPaths, if set, are read instead of the files in Sources.PolicyDir. Scenarios use it.
	PolicyPaths []string
	// Now, if set, is the clock that Rego sees.
	Now func() time.Time
}

// Config is what a server needs.
type Config struct {
	Inputs

	Serving config.Serving
	// DecisionLog is the opened Serving.DecisionLog.
	DecisionLog io.Writer
	// Listening, if set, is called with the address of the webhooks once they listen.
	Listening func(net.Addr)
	// Doctor is needed for the console.
	Doctor Doctor
}

type task = listen.Task

// Run serves until ctx ends or a listener fails.
func Run(ctx context.Context, cfg Config) error {
	state, err := open(ctx, cfg.Inputs, cfg.Serving)
	if err != nil {
		return err
	}
	defer state.Close()
	state.exportMetrics()
	state.followTenants(ctx)
	if cfg.Serving.MakesCertificates(cfg.Policy) {
		state.registration = state.newRegistration(cfg)
	}
	decisions := telemetry.NewDecisionLog(
		cfg.DecisionLog, telemetry.Verbosity(cfg.Serving.LogDecisions), state.metrics, cfg.Log)
	if cfg.Serving.IsGatewayAlone() {
		return runGatewayAlone(ctx, cfg, state, decisions)
	}
	return runWebhooks(ctx, cfg, state, decisions)
}

func runWebhooks(ctx context.Context, cfg Config, state *State, decisions *telemetry.DecisionLog) (err error) {
	ledgers, claims := ledger.InMemory(state.Store, cfg.Log), hostclaims.InMemory(state.Store, cfg.Log)
	if state.cluster != nil {
		log := slog.New(telemetry.WithoutRepeats(cfg.Log.Handler()))
		if ledgers, err = ledger.InCluster(cfg.Cluster, state.cluster, state.Store, log); err != nil {
			return err
		}
		if claims, err = hostclaims.InCluster(cfg.Cluster, state.Store, log); err != nil {
			return err
		}
	}
	state.metrics.ExportQuota(ledgers.Writes, quotaSamples(ledgers))
	background, err := state.backgroundTasks(cfg, ledgers, claims)
	if err != nil {
		return err
	}
	podGateway, reloading, err := state.gatewayForPods(cfg)
	if err != nil {
		return err
	}
	guards := admission.Options{
		ProtectedLabels: cfg.Policy.ProtectedLabels,
		Inventory:       cfg.Policy.InventoryKinds.GVKs(),
		MaxCRDs:         cfg.Policy.MaxCRDs,
		InFiles:         state.InFiles,
		Ignored:         state.IgnoredParts,
		Quota:           pausingLedgers{ledgers},
		Copied:          kinds.Copied(cfg.Policy.PublishKinds.GVKs()),
		Hosts:           pausingHosts{claims},
		Gateway:         podGateway,
	}
	if cfg.Policy.Managed {
		guards.Authorize = gateway.AuthorizeWrites(state)
	}
	servers, err := listenAll(ctx, cfg, &webhooks.Webhooks{
		Authenticator: state.Authenticator,
		Authorizer:    subjectaccessreview.New(state),
		Admitter:      admission.New(state, guards),
		Advice:        state.gatewayAdvice(cfg),
		Loaded:        func() error { _, err := state.Snapshot(); return err },
		Accounts:      webhooks.Accounts{Turns: state.accounts.reviews, Snapshot: state.Snapshot},
		Metrics:       state.metrics,
		Decisions:     decisions,
		AuditOnly:     cfg.Policy.AuditOnly(),
	}, state)
	if err != nil {
		return err
	}
	supporting := slices.Concat(state.sourceTasks(cfg), background, reloading, []task{decisions.Run})
	if cfg.Serving.HandOver {
		supporting = []task{listen.WhileClientsMove(supporting)}
	}
	return listen.RunAll(ctx, cfg.Serving.ShutdownDelay, append(supporting, servers...))
}

// sourceTasks returns the tasks that every replica runs. They keep the state up to date.
func (s *State) sourceTasks(cfg Config) []task {
	tasks := []task{func(ctx context.Context) error { return s.reportThrottled(ctx, cfg) }}
	if s.cluster != nil {
		tasks = append(tasks, func(ctx context.Context) error { return s.cluster.Run(ctx, s.Store) })
	}
	if s.files != nil {
		tasks = append(tasks, func(ctx context.Context) error {
			s.files.Watch(ctx, s.SetFiles, cfg.Log)
			return nil
		})
	}
	return tasks
}

// backgroundTasks returns the further tasks of a replica that serves the webhooks.
func (s *State) backgroundTasks(
	cfg Config, ledgers *ledger.Ledgers, claims *hostclaims.Keeper,
) (tasks []task, err error) {
	tasks = append(tasks, claims.Watch, func(ctx context.Context) error { return s.followIgnored(ctx, cfg.Log) })
	if cfg.Policy.Managed {
		tasks = append(tasks, func(ctx context.Context) error { return s.followLeaks(ctx, cfg.Log) })
	}
	if s.registration != nil {
		tasks = append(tasks, s.registration.Run)
	}
	if s.cluster == nil {
		tasks = append(tasks, ledgers.Settle, claims.Sweep)
	} else {
		lead := s.leaderTask(cfg, ledgers, claims)
		tasks = append(tasks, func(ctx context.Context) error {
			return controller.WhileLeading(ctx, cfg.Cluster, cfg.Log, lead)
		})
	}
	reload, err := loginKeysFromFile(s.loginKeys, cfg.Serving.LoginKeyFile, cfg.Log)
	return append(tasks, reload...), err
}

// leaderTask returns what a replica runs while it holds the Lease.
func (s *State) leaderTask(cfg Config, ledgers *ledger.Ledgers, claims *hostclaims.Keeper) func(context.Context) error {
	leader := &controller.Controller{
		Client: s.cluster.Client, Cache: s.cluster.Cache, Store: s.Store, CanSignLogins: s.loginKeys.Present,
		Cluster: s.cluster, Kinds: kinds.Copied(s.cluster.Publishable), Sandbox: s.pool,
		ReserveCopy: ledgers.ReserveCopy, JudgeCopy: s.judgeCopy,
		PriorityLevel: cfg.Policy.TenantPriorityLevel, Settle: ledgers.Settle, AuditOnly: cfg.Policy.AuditOnly(),
		Inventory: s.cluster.Inventory, IgnoredInFiles: s.lastIgnored,
	}
	return func(ctx context.Context) error {
		group, ctx := errgroup.WithContext(ctx)
		group.Go(func() error { return leader.Run(ctx) })
		group.Go(func() error { return claims.Sweep(ctx) })
		group.Go(func() error {
			keepPublished(ctx, s.cluster.Client, cfg, s.gatewayCA(cfg))
			return nil
		})
		return group.Wait()
	}
}
