// Package service puts tenantgate together: sources, store, reviews, listeners
// and controller, started and stopped as one.
package service

import (
	"context"
	"log/slog"
	"net"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/tenantgate/tenantgate/admission"
	"github.com/tenantgate/tenantgate/internal/cluster"
	"github.com/tenantgate/tenantgate/internal/controller"
	"github.com/tenantgate/tenantgate/internal/files"
	"github.com/tenantgate/tenantgate/internal/roles"
	"github.com/tenantgate/tenantgate/internal/server"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/subjectaccessreview"
	"github.com/tenantgate/tenantgate/tokenreview"
)

// Config is what "tenantgate serve" was told.
type Config struct {
	Listen, OpsListen string
	TLS               server.TLSFiles
	// LoginListen is empty for no login listener.
	LoginListen  string
	LoginTLS     server.TLSFiles
	LoginKeyFile string
	// ShutdownDelay is how long /readyz fails before the listeners close.
	ShutdownDelay time.Duration

	// At least one of PolicyDir and Cluster is set.
	PolicyDir       string
	Cluster         *rest.Config
	MaxStaleness    time.Duration
	AssumeAdmission bool

	Tenancy      tenancy.Options
	Tokens       tokenreview.Options
	Admission    admission.Options
	RoleCacheTTL time.Duration

	Log *slog.Logger
	// Listening, if set, is told the webhooks' address.
	Listening func(net.Addr)
}

// A task runs until its context ends.
type task func(context.Context) error

// Run serves until ctx ends or a listener fails.
func Run(ctx context.Context, config Config) error {
	config.Tokens.LoginKeys = &tokenreview.LoginKeys{}
	store, tasks, err := openSources(config)
	if err != nil {
		return err
	}
	if config.LoginKeyFile == "" {
		loginKeysFromSecret(ctx, config.Tokens.LoginKeys, store, config.Log)
	} else {
		reload, err := loginKeysFromFile(config.Tokens.LoginKeys, config.LoginKeyFile, config.Log)
		if err != nil {
			return err
		}
		tasks = append(tasks, reload)
	}
	authenticator, err := tokenreview.New(store, config.Tokens)
	if err != nil {
		return err
	}
	defer authenticator.Close()
	lookups, err := roles.New(store.Provider, config.RoleCacheTTL)
	if err != nil {
		return err
	}
	defer lookups.Close()

	source := struct {
		*state.Store
		*roles.Lookups
	}{store, lookups}
	config.Admission.InFiles = store.InFiles
	webhooks := &server.Webhooks{
		Authenticator: authenticator,
		Authorizer:    subjectaccessreview.New(source),
		Admitter:      admission.New(source, config.Admission),
		Loaded:        func() error { _, err := store.Snapshot(); return err },
		Metrics:       server.NewMetrics(),
		Log:           config.Log,
	}
	servers, err := listenAll(ctx, config, webhooks, authenticator.LogIn)
	if err != nil {
		return err
	}
	return runAll(ctx, config.ShutdownDelay, append(tasks, servers...))
}

// openSources returns a store that has the files, and the tasks that keep it up to date.
func openSources(config Config) (*state.Store, []task, error) {
	var tasks []task
	store := state.New(config.Tenancy, nil, config.Log)
	store.SetAdmission(config.AssumeAdmission)
	if config.Cluster != nil {
		source, err := cluster.New(config.Cluster, config.MaxStaleness, config.Log)
		if err != nil {
			return nil, nil, err
		}
		store = state.New(config.Tenancy, source, config.Log)
		leader := &controller.Controller{Client: source.Client, Cache: source.Cache, Store: store, CanSignLogins: config.Tokens.LoginKeys.Present}
		tasks = append(tasks,
			func(ctx context.Context) error { return source.Run(ctx, store) },
			func(ctx context.Context) error {
				return controller.WhileLeading(ctx, config.Cluster, config.Log, leader.Run)
			},
		)
	}
	if config.PolicyDir != "" {
		source := &files.Source{Dir: config.PolicyDir, Options: config.Tenancy, HasCluster: config.Cluster != nil}
		loaded, err := source.Load()
		if err != nil {
			return nil, nil, err
		}
		store.SetFiles(loaded)
		config.Log.Info("read the policy files", "objects", len(loaded.Objects))
		tasks = append(tasks, func(ctx context.Context) error {
			source.Watch(ctx, store.SetFiles, config.Log)
			return nil
		})
	}
	return store, tasks, nil
}

// runAll stops every task when one fails, or delay after ctx ends.
func runAll(ctx context.Context, delay time.Duration, tasks []task) error {
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(delay, stop) })()
	group, running := errgroup.WithContext(running)
	for _, task := range tasks {
		group.Go(func() error { return task(running) })
	}
	return group.Wait()
}
