package service

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"sync/atomic"

	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/admission"
	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/internal/pki"
	"github.com/tenantgate/tenantgate/internal/reload"
	"github.com/tenantgate/tenantgate/internal/serving/gateway"
	"github.com/tenantgate/tenantgate/internal/serving/listen"
	"github.com/tenantgate/tenantgate/internal/serving/views"
	"github.com/tenantgate/tenantgate/internal/telemetry"
)

// runGatewayAlone runs a replica that has no webhooks. It never leads, and writes nothing to the cluster.
func runGatewayAlone(ctx context.Context, cfg Config, state *State, decisions *telemetry.DecisionLog) error {
	endpoint, follow, err := state.gatewayEndpoint(ctx, cfg, decisions)
	if err != nil {
		return err
	}
	var keys []task
	if cfg.Serving.Console {
		if keys, err = loginKeysFromFile(state.loginKeys, cfg.Serving.LoginKeyFile, cfg.Log); err != nil {
			return err
		}
	}
	servers, _, err := listen.All(ctx, []listen.Endpoint{endpoint, state.opsEndpoint(ctx, cfg)}, cfg.Log)
	if err != nil {
		return err
	}
	return listen.RunAll(ctx, cfg.Serving.ShutdownDelay,
		slices.Concat(state.sourceTasks(cfg), servers, keys, []task{follow, decisions.Run}))
}

// gatewayEndpoint also returns the task that reloads the certificate.
func (s *State) gatewayEndpoint(
	ctx context.Context, cfg Config, decisions *telemetry.DecisionLog,
) (_ listen.Endpoint, follow task, _ error) {
	serving := cfg.Serving
	certificates, err := s.loadCertificates(listen.TLSFiles{
		Cert: cmp.Or(serving.GatewayTLSCertFile, serving.TLSCertFile),
		Key:  cmp.Or(serving.GatewayTLSPrivateKeyFile, serving.TLSPrivateKeyFile),
	}, cfg.Log)
	if err != nil {
		return listen.Endpoint{}, nil, err
	}
	// The gateway works until the listeners stop, which is some time after ctx ends.
	lifetime, end := context.WithCancel(context.WithoutCancel(ctx))
	feed := s.Feed(lifetime)
	options := gateway.Options{
		Cluster: cfg.Cluster, Source: s, Feed: feed, Views: views.Routes(lifetime, s, feed, s.accounts.views),
		Account: s.accounts.gatewayTime, Turns: s.accounts.gateway, BulkReads: s.accounts.gatewayBulk,
		AuditOnly: cfg.Policy.AuditOnly(), Metrics: s.metrics.Gateway(), Decisions: decisions, Log: cfg.Log,
	}
	if cfg.Policy.Managed {
		options.Authenticator = s.Authenticator
	}
	proxy, err := gateway.New(lifetime, options)
	handler := http.Handler(proxy)
	if err == nil && serving.Console {
		handler, err = s.withConsole(lifetime, cfg, proxy, decisions)
	}
	if err != nil {
		end()
		return listen.Endpoint{}, nil, fmt.Errorf("--gateway-listen: %w", err)
	}
	return listen.Endpoint{
			Flag: "--gateway-listen", Address: serving.GatewayListen,
			TLS: certificates.ConfigWith(tls.NoClientCert), Handler: handler,
		}, func(ctx context.Context) error {
			defer end()
			return certificates.Follow(ctx)
		}, nil
}

// gatewayAdvice returns the function that points a refused caller to the gateway, or nil if there is no gateway.
func (s *State) gatewayAdvice(cfg Config) func(authorizer.Attributes, *refusal.Code) string {
	address := cfg.Serving.GatewayAddress()
	if address == "" {
		return nil
	}
	advice := fmt.Sprintf(`. Or use the gateway at %s, which shows you your own part: "tenantgate kubeconfig" `+
		"writes a kubeconfig for it", address)
	return func(request authorizer.Attributes, code *refusal.Code) string {
		if gateway.WouldAnswer(s.Latest(), request, code) {
			return advice
		}
		return ""
	}
}

// hasOwnGatewayCA reports whether the gateway serves with the certificate that the server has made.
func (s *State) hasOwnGatewayCA(cfg Config) bool {
	return s.registration != nil && cfg.Serving.GatewayTLSCertFile == "" && cfg.Serving.GatewayCAFile == ""
}

// gatewayCA returns a function that gives the CA to publish. Without one, doctor relies on the host's.
func (s *State) gatewayCA(cfg Config) func() []byte {
	if s.hasOwnGatewayCA(cfg) {
		return s.registration.CA
	}
	return func() []byte {
		content, _ := os.ReadFile(cfg.Serving.GatewayCA())
		ca, _ := pki.CertificatesOnly(content)
		return ca
	}
}

// gatewayForPods returns nil if there is no gateway. Otherwise it also returns the task that reloads the CA.
func (s *State) gatewayForPods(cfg Config) (current func() admission.Gateway, tasks []task, _ error) {
	address, caFile := cmp.Or(cfg.Serving.GatewayPodURL, cfg.Serving.GatewayAddress()), cfg.Serving.GatewayCA()
	if address == "" || caFile == "" && !s.hasOwnGatewayCA(cfg) {
		return nil, nil, nil
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, nil, err
	}
	withCA := func(ca []byte) admission.Gateway {
		return admission.Gateway{Host: parsed.Hostname(), Port: cmp.Or(parsed.Port(), "443"), CA: string(ca)}
	}
	if s.hasOwnGatewayCA(cfg) {
		return func() admission.Gateway { return withCA(s.registration.CA()) }, nil, nil
	}
	var latest atomic.Pointer[admission.Gateway]
	follow, err := reload.Files(cfg.Log, func(contents [][]byte) error {
		ca, err := pki.CertificatesOnly(contents[0])
		if err == nil {
			latest.Store(new(withCA(ca)))
		}
		return err
	}, caFile)
	if err != nil {
		return nil, nil, fmt.Errorf("loading the gateway's CA %s: %w", caFile, err)
	}
	return func() admission.Gateway { return *latest.Load() }, []task{follow}, nil
}
