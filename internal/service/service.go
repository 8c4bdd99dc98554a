// Package service puts tenantgate together: sources, store, reviews, listeners
// and controller, started and stopped as one.
package service

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/tenantgate/tenantgate/admission"
	"github.com/tenantgate/tenantgate/internal/cluster"
	"github.com/tenantgate/tenantgate/internal/controller"
	"github.com/tenantgate/tenantgate/internal/files"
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
	// ShutdownDelay is how long /readyz fails before the listeners close.
	ShutdownDelay time.Duration

	// At least one of PolicyDir and Cluster is set.
	PolicyDir       string
	Cluster         *rest.Config
	MaxStaleness    time.Duration
	AssumeAdmission bool

	Tenancy   tenancy.Options
	Tokens    tokenreview.Options
	Admission admission.Options

	Log *slog.Logger
	// Listening, if set, is told the listeners' addresses.
	Listening func(webhooks, ops net.Addr)
}

// A task runs until its context ends.
type task func(context.Context) error

// Run serves until ctx ends or a listener fails.
func Run(ctx context.Context, config Config) error {
	tlsConfig, err := config.TLS.Config()
	if err != nil {
		return err
	}
	store, tasks, err := openSources(config)
	if err != nil {
		return err
	}
	authenticator, err := tokenreview.New(store, config.Tokens)
	if err != nil {
		return err
	}
	defer authenticator.Close()
	config.Admission.InFiles = store.InFiles
	webhooks := &server.Webhooks{
		Authenticator: authenticator,
		Authorizer:    subjectaccessreview.New(store),
		Admitter:      admission.New(store, config.Admission),
		Loaded:        func() error { _, err := store.Snapshot(); return err },
		Metrics:       server.NewMetrics(),
		Log:           config.Log,
	}
	ready := func() error {
		if ctx.Err() != nil {
			return errors.New("shutting down")
		}
		return webhooks.Loaded()
	}

	listener, err := listen(ctx, "--listen", config.Listen)
	if err != nil {
		return err
	}
	ops, err := listen(ctx, "--ops-listen", config.OpsListen)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	config.Log.Info("listening", "webhooks", listener.Addr().String(), "ops", ops.Addr().String())
	if config.Listening != nil {
		config.Listening(listener.Addr(), ops.Addr())
	}
	return runAll(ctx, config.ShutdownDelay, append(tasks,
		func(ctx context.Context) error {
			return server.Serve(ctx, listener, tlsConfig, webhooks.Handler(), config.Log)
		},
		func(ctx context.Context) error {
			return server.Serve(ctx, ops, nil, server.OpsHandler(ready, webhooks.Metrics), config.Log)
		},
	))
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
		leader := &controller.Controller{Client: source.Client, Cache: source.Cache, Store: store}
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

func listen(ctx context.Context, flag, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return listener, nil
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
