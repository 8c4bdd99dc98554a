package service

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"

	"github.com/tenantgate/tenantgate/internal/server"
	"github.com/tenantgate/tenantgate/internal/views"
)

type endpoint struct {
	flag, address string
	tls           *tls.Config
	handler       http.Handler
}

// listenAll opens every listener or none, and returns the tasks that serve them.
func listenAll(ctx context.Context, config Config, webhooks *server.Webhooks, state *State) ([]task, error) {
	endpoints, err := endpointsOf(ctx, config, webhooks, state)
	if err != nil {
		return nil, err
	}
	var listeners []net.Listener
	var tasks []task
	for _, e := range endpoints {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", e.address)
		if err != nil {
			for _, opened := range listeners {
				err = errors.Join(err, opened.Close())
			}
			return nil, fmt.Errorf("%s: %w", e.flag, err)
		}
		config.Log.Info("listening", "flag", e.flag, "address", listener.Addr().String())
		listeners = append(listeners, listener)
		tasks = append(tasks, func(ctx context.Context) error { return server.Serve(ctx, listener, e.tls, e.handler, config.Log) })
	}
	if config.Listening != nil {
		config.Listening(listeners[0].Addr())
	}
	return tasks, nil
}

func endpointsOf(ctx context.Context, config Config, webhooks *server.Webhooks, state *State) ([]endpoint, error) {
	webhookTLS, err := config.TLS.Config()
	if err != nil {
		return nil, err
	}
	ready := func() error {
		if ctx.Err() != nil {
			return errors.New("shutting down")
		}
		return webhooks.Loaded()
	}
	endpoints := []endpoint{
		{"--listen", config.Listen, webhookTLS, webhooks.Handler()},
		{"--ops-listen", config.OpsListen, nil, server.OpsHandler(ready, webhooks.Metrics)},
	}
	if config.ViewsListen != "" {
		// The API server's front proxy has a CA of its own, which the cluster tells us.
		viewsTLS := webhookTLS.Clone()
		viewsTLS.ClientAuth, viewsTLS.ClientCAs = tls.RequireAnyClientCert, nil
		endpoints = append(endpoints, endpoint{"--views-listen", config.ViewsListen, viewsTLS, views.Handler(ctx, state, views.FollowProxy(ctx, state.cluster, config.Log))})
	}
	if config.LoginListen == "" {
		return endpoints, nil
	}
	if config.LoginTLS.Cert == "" {
		config.LoginTLS = server.TLSFiles{Cert: config.TLS.Cert, Key: config.TLS.Key}
	}
	loginTLS, err := config.LoginTLS.Config()
	if err != nil {
		return nil, err
	}
	// The handshake proves the key; the providers, which change as we run, verify the chain.
	loginTLS.ClientAuth = tls.RequestClientCert
	return append(endpoints, endpoint{"--login-listen", config.LoginListen, loginTLS, server.LoginHandler(state.Authenticator.LogIn, webhooks.Metrics, config.Log)}), nil
}
