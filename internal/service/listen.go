package service

import (
	"context"
	"crypto/tls"
	"errors"

	"github.com/tenantgate/tenantgate/internal/serving/listen"
	"github.com/tenantgate/tenantgate/internal/serving/login"
	"github.com/tenantgate/tenantgate/internal/serving/views"
	"github.com/tenantgate/tenantgate/internal/serving/webhooks"
	"github.com/tenantgate/tenantgate/internal/state"
)

// listenAll returns the tasks that serve the listeners and reload their certificates.
func listenAll(ctx context.Context, config Config, hooks *webhooks.Webhooks, state *State) ([]task, error) {
	certificates, err := config.TLS.Load(hooks.Metrics, config.Log)
	if err != nil {
		return nil, err
	}
	ready := func() error {
		if ctx.Err() != nil {
			return errors.New("shutting down")
		}
		return hooks.Loaded()
	}
	tasks := []task{certificates.Follow}
	endpoints := []listen.Endpoint{
		{Flag: "--listen", Address: config.Listen, TLS: certificates.Config(), Handler: hooks.Handler()},
		{
			Flag: "--ops-listen", Address: config.OpsListen,
			Handler: listen.OpsHandler(ready, hooks.Metrics, state.details),
		},
	}
	if config.ViewsListen != "" {
		// The API server's front proxy has a CA of its own, which the cluster tells us.
		endpoints = append(endpoints, listen.Endpoint{
			Flag: "--views-listen", Address: config.ViewsListen, TLS: certificates.ConfigWith(tls.RequireAnyClientCert),
			Handler: views.Handler(ctx, state, state.Feed(ctx), state.accounts.views,
				views.FollowProxy(ctx, state.cluster, config.Log)),
		})
	}
	if config.LoginListen != "" {
		if config.LoginTLS.Cert != "" {
			if certificates, err = config.LoginTLS.Load(hooks.Metrics, config.Log); err != nil {
				return nil, err
			}
			tasks = append(tasks, certificates.Follow)
		}
		// The handshake proves the key; the providers, which change as we run, verify the chain.
		endpoints = append(endpoints, listen.Endpoint{
			Flag: "--login-listen", Address: config.LoginListen, TLS: certificates.ConfigWith(tls.RequestClientCert),
			Handler: login.Handler(state.Authenticator.LogIn, hooks.Metrics, config.Log),
		})
	}
	servers, address, err := listen.All(ctx, endpoints, config.Log)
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
		lines = append(
			lines, `[-]admission: its webhook configuration is missing, altered or old; `+
				`apply "tenantgate manifests" again`)
	}
	for _, kind := range s.cluster.Absent() {
		lines = append(lines, "[+]"+kind+": the API server has no such kind, so it has no objects")
	}
	return lines
}
