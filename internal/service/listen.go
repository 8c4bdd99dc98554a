package service

import (
	"context"
	"crypto/tls"
	"errors"
	"slices"

	"github.com/tenantgate/tenantgate/internal/serving/listen"
	"github.com/tenantgate/tenantgate/internal/serving/views"
	"github.com/tenantgate/tenantgate/internal/serving/webhooks"
	"github.com/tenantgate/tenantgate/internal/state"
)

// listenAll returns the tasks that serve the listeners and reload their certificates.
func listenAll(ctx context.Context, cfg Config, hooks *webhooks.Webhooks, state *State) ([]task, error) {
	serving := cfg.Serving
	tlsFiles := listen.TLSFiles{
		Cert: serving.TLSCertFile, Key: serving.TLSPrivateKeyFile, ClientCA: serving.ClientCAFile,
	}
	certificates, err := state.loadCertificates(tlsFiles, cfg.Log)
	if err != nil {
		return nil, err
	}
	tasks := []task{certificates.Follow}
	endpoints := []listen.Endpoint{{Flag: "--listen", Address: serving.Listen, TLS: certificates.Config()}}
	if cfg.Policy.Managed {
		endpoints[0].Handler = state.managedHandler(hooks, state.readiness(ctx))
	} else {
		endpoints[0].Handler = hooks.Handler()
	}
	if serving.GatewayListen != "" {
		endpoint, follow, err := state.gatewayEndpoint(ctx, cfg, hooks.Decisions)
		if err != nil {
			return nil, err
		}
		endpoints, tasks = append(endpoints, endpoint), append(tasks, follow)
	}
	if serving.ViewsListen != "" {
		// The handler verifies the client certificate, against the front-proxy CA that it reads from the cluster.
		endpoints = append(endpoints, listen.Endpoint{
			Flag: "--views-listen", Address: serving.ViewsListen,
			TLS: certificates.ConfigWith(tls.RequireAnyClientCert),
			Handler: views.Handler(ctx, state, state.Feed(ctx), state.accounts.views,
				views.FollowProxy(ctx, state.cluster, cfg.Log)),
		})
	}
	if serving.LoginListen != "" {
		if serving.LoginTLSCertFile != "" {
			tlsFiles = listen.TLSFiles{Cert: serving.LoginTLSCertFile, Key: serving.LoginTLSPrivateKeyFile}
			if certificates, err = tlsFiles.Load(hooks.Metrics, cfg.Log); err != nil {
				return nil, err
			}
			tasks = append(tasks, certificates.Follow)
		}
		// The handshake only proves that the client has the key. The identity providers verify the chain, because
		// their CAs can change at run time.
		endpoints = append(endpoints, listen.Endpoint{
			Flag: "--login-listen", Address: serving.LoginListen, TLS: certificates.ConfigWith(tls.RequestClientCert),
			Handler: state.login,
		})
	}
	ops := state.opsEndpoint(ctx, cfg)
	if serving.HandOver {
		handOver := listen.HandOver{Ready: hooks.Loaded, StartedSocket: serving.StartedSocket, Log: cfg.Log}
		slices.Reverse(endpoints) // so that no review arrives before every other port is open
		return append(tasks, handOver.Serve(ops, endpoints...)), nil
	}
	servers, address, err := listen.All(ctx, append(endpoints, ops), cfg.Log)
	if err == nil && cfg.Listening != nil {
		cfg.Listening(address)
	}
	return append(tasks, servers...), err
}

// readiness returns the check of /readyz, which fails once ctx has ended.
func (s *State) readiness(ctx context.Context) func() error {
	return func() error {
		if ctx.Err() != nil {
			return errors.New("shutting down")
		}
		_, err := s.Snapshot()
		if err == nil && s.registration != nil {
			err = s.registration.Ready()
		}
		return err
	}
}

func (s *State) opsEndpoint(ctx context.Context, cfg Config) listen.Endpoint {
	ready := s.readiness(ctx)
	details := []func() []string{s.lag}
	// The other details name any tenant's objects, and tenants' pods can reach a replica of the gateway.
	if !cfg.Serving.IsGatewayAlone() {
		details = append(details, s.details)
	}
	return listen.Endpoint{
		Flag: "--ops-listen", Address: cfg.Serving.OpsListen, Handler: listen.OpsHandler(ready, s.metrics, details...),
	}
}

func (s *State) lag() []string {
	if s.cluster != nil {
		if err := s.cluster.Behind(); err != nil {
			return []string{"[-]behind: " + err.Error()}
		}
	}
	return nil
}

// details returns the lines of /readyz?verbose: problems and absent kinds that do not make the replica unready.
func (s *State) details() (lines []string) {
	snapshot := s.Latest()
	for _, fault := range state.FaultLines(snapshot) {
		lines = append(lines, "[-]"+fault)
	}
	if s.cluster == nil {
		return lines
	}
	if !snapshot.AdmissionActive() || snapshot.EvictionsUnseen() {
		lines = append(lines,
			`[-]admission: its webhook configuration is missing, altered or old; apply "tenantgate manifests" again`)
	}
	for _, kind := range s.cluster.Absent() {
		lines = append(lines, "[+]"+kind+": the API server has no such kind, so it has no objects")
	}
	return lines
}
