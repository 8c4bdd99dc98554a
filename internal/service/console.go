package service

import (
	"context"
	"net/http"
	"os"

	"k8s.io/client-go/rest"

	"github.com/tenantgate/tenantgate/internal/inspect"
	"github.com/tenantgate/tenantgate/internal/kube"
	"github.com/tenantgate/tenantgate/internal/serving/console"
	"github.com/tenantgate/tenantgate/internal/serving/gateway"
	"github.com/tenantgate/tenantgate/internal/serving/insights"
	"github.com/tenantgate/tenantgate/internal/telemetry"
)

// Doctor runs doctor's checks on a server's state. The inputs have the connection of the person who asks.
type Doctor func(context.Context, *State, Inputs) (inspect.Report, error)

// withConsole returns a handler that serves the console, and leaves all other requests to the gateway. It must be
// called before the gateway or the decision log runs.
func (s *State) withConsole(
	ctx context.Context, cfg Config, g *gateway.Gateway, decisions *telemetry.DecisionLog,
) (http.Handler, error) {
	replica, _ := os.Hostname() // the page then names no replica
	refusals := insights.NewRefusals(replica, cfg.Serving.IsGatewayAlone())
	decisions.Observe, g.NotesRefusals = refusals.Note, cfg.Serving.IsGatewayAlone()
	g.Insights = insights.New(insights.Options{
		Source: s, Refusals: refusals, AuditOnly: cfg.Policy.AuditOnly(),
		Doctor: func(ctx context.Context, token string) (inspect.Report, error) {
			inputs := cfg.Inputs
			inputs.Cluster = &rest.Config{
				Host:        "https://gateway",
				BearerToken: token,
				Transport:   kube.InProcess{Handler: g},
			}
			return cfg.Doctor(ctx, s, inputs)
		},
	})
	return console.New(ctx, console.Options{
		Gateway: g, Providers: s, Keys: s.loginKeys, Login: s.login, GatewayCA: s.gatewayCA(cfg), Log: cfg.Log,
	})
}
