package service

import (
	"context"
	"crypto/tls"
	"errors"

	"github.com/tenantgate/tenantgate/internal/server"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/internal/views"
)

// listenAll returns the tasks that serve the listeners and reload their certificates.
func listenAll(ctx context.Context, config Config, webhooks *server.Webhooks, state *State) ([]task, error) {
	certificates, err := config.TLS.Load(webhooks.Metrics, config.Log)
	if err != nil {
		return nil, err
	}
	ready := func() error {
		if ctx.Err() != nil {
			return errors.New("shutting down")
		}
		return webhooks.Loaded()
	}
	tasks := []task{certificates.Follow}
	endpoints := []server.Endpoint{
		{Flag: "--listen", Address: config.Listen, TLS: certificates.Config(), Handler: webhooks.Handler()},
		{Flag: "--ops-listen", Address: config.OpsListen, Handler: server.OpsHandler(ready, webhooks.Metrics, state.details)},
	}
	if config.ViewsListen != "" {
		// The API server's front proxy has a CA of its own, which the cluster tells us.
		endpoints = append(endpoints, server.Endpoint{
			Flag: "--views-listen", Address: config.ViewsListen, TLS: certificates.ConfigWith(tls.RequireAnyClientCert),
			Handler: views.Handler(ctx, state, state.Feed(ctx), state.accounts.views, views.FollowProxy(ctx, state.cluster, config.Log)),
		})
	}
	if config.LoginListen != "" {
		if config.LoginTLS.Cert != "" {
			if certificates, err = config.LoginTLS.Load(webhooks.Metrics, config.Log); err != nil {
				return nil, err
			}
			tasks = append(tasks, certificates.Follow)
		}
		// The handshake proves the key; the providers, which change as we run, verify the chain.
		endpoints = append(endpoints, server.Endpoint{
			Flag: "--login-listen", Address: config.LoginListen, TLS: certificates.ConfigWith(tls.RequestClientCert),
			Handler: server.LoginHandler(state.Authenticator.LogIn, webhooks.Metrics, config.Log),
		})
	}
	servers, address, err := server.ListenAll(ctx, endpoints, config.Log)
	if err == nil && config.Listening != nil {
		config.Listening(address)
	}
	return append(tasks, servers...), err
}

// details has a line for each thing that is closed, or empty, without making the replica unready.
func (s *State) details() (lines []string) {
	snapshot := s.Latest()
	for _, fault := range state.FaultLines(snapshot) {
		lines = append(lines, "[-]"+fault)
	}
	if s.cluster == nil {
		return lines
	}
	if !snapshot.AdmissionActive() || snapshot.EvictionsUnseen() {
		lines = append(lines, `[-]admission: its webhook configuration is missing, altered or old; apply "tenantgate manifests" again`)
	}
	for _, kind := range s.cluster.Absent() {
		lines = append(lines, "[+]"+kind+": the API server has no such kind, so it has no objects")
	}
	return lines
}
