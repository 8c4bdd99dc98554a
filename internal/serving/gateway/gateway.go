// Package gateway is a reverse proxy for the API server that shows a tenant its own part of the cluster.
//
// It forwards each request with the caller's own token, so the webhooks remain the boundary. It answers only the reads
// that the API server must refuse as a whole, such as a list across all namespaces. The table of routes says which.
//
// In a space, it also translates between a tenant's own names and the real ones. spaces.go does that for the
// URL, bodies.go for what the client sends, and translated.go for the reply.
//
// On a managed cluster, the gateway is the boundary for people. signin.go, managed.go and fence.go have that part.
package gateway

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"time"

	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/rest"

	"github.com/tenantgate/tenantgate/cache"
	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/internal/serving/gateway/space"
	"github.com/tenantgate/tenantgate/internal/serving/gateway/watches"
	"github.com/tenantgate/tenantgate/internal/serving/insights"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/internal/telemetry"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/subjectaccessreview"
)

// Options are what a Gateway needs.
type Options struct {
	// Cluster is the server's own connection. The gateway never forwards a request with its credentials.
	Cluster *rest.Config
	Source  tenancy.Source
	Feed    *state.Feed
	// Authenticator is set on a managed cluster, and only there.
	Authenticator authenticator.Token
	// Views serves organizations and projects to the user in the request's context.
	Views http.Handler
	// Account is charged for the work that the gateway does itself. Turns must charge the same account.
	Account *budget.Meter
	Turns   *budget.Turns
	// BulkReads limits how many whole documents and cluster-wide lists are read for one tenant at once.
	BulkReads *budget.Turns
	// AuditOnly makes the gateway forward every request, and close no stream.
	AuditOnly bool

	Metrics   *telemetry.GatewayMetrics
	Decisions *telemetry.DecisionLog
	Log       *slog.Logger
}

// Gateway is an http.Handler.
type Gateway struct {
	Options

	// Insights is set if the console is served. NotesRefusals is then set if nothing else tells it of the API server's
	// refusals.
	Insights      *insights.Answerer
	NotesRefusals bool

	// lifetime is the server's context. Every stream ends when it does.
	lifetime   context.Context
	authorizer *subjectaccessreview.Authorizer
	upstream   *upstream
	proxy      *httputil.ReverseProxy
	identities *cache.Cache[identity]
	fences     *cache.Cache[struct{}]
	watches    *watches.Hub
	floors     *floors
	seats      seats
	catalog    catalog
}

// New does no I/O. The gateway works until ctx ends.
func New(ctx context.Context, options Options) (_ *Gateway, err error) {
	g := &Gateway{Options: options, lifetime: ctx, authorizer: subjectaccessreview.New(options.Source)}
	if g.upstream, err = newUpstream(options.Cluster); err != nil {
		return nil, err
	}
	if g.identities, err = cache.New[identity](cache.Options{Size: 10_000, LoadTimeout: 10 * time.Second}); err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, g.identities.Close)
	if g.isManaged() {
		if g.fences, err = cache.New[struct{}](cache.Options{Size: 100_000, LoadTimeout: fenceTimeout}); err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, g.fences.Close)
	}
	g.proxy, g.floors, g.watches = g.newProxy(), newFloors(), watches.NewHub(g.openUpstreamWatch, g.chargeEvent)
	options.Metrics.ExportOpen(g.seats.openStreams, g.watches.Upstreams)
	return g, nil
}

// A route answers some requests. It returns errNotMine for the others, before it has written anything.
type route struct {
	name  string
	serve func(*Gateway, *request) error
	// forSystem is set if the route serves system callers outside a space too.
	forSystem bool
	// inAuditMode is set if the route changes nothing about the requests of Kubernetes' clients.
	inAuditMode bool
}

var errNotMine = errors.New("the route does not serve this request")

// routes are tried in order. A request that none of them serves is forwarded.
var routes = []route{
	{name: "insights", serve: (*Gateway).serveInsights, forSystem: true, inAuditMode: true},
	{name: "views", serve: (*Gateway).serveViews, forSystem: true},
	{name: "discovery", serve: (*Gateway).serveGroups, forSystem: true},
	{name: "discovery", serve: (*Gateway).hideForeignGroup},
	{name: "discovery", serve: (*Gateway).serveOwnGroup},
	{name: "discovery", serve: (*Gateway).serveOpenAPI},
	{name: "self review", serve: (*Gateway).serveAccessReview},
	{name: "self review", serve: (*Gateway).serveRulesReview},
	{name: "filtered", serve: (*Gateway).serveFiltered},
}

func (g *Gateway) ServeHTTP(out http.ResponseWriter, in *http.Request) {
	r := &request{in: in, out: newReply(out, in), route: "refused", began: time.Now()}
	defer g.record(r)
	if r.failure = g.serve(r); r.failure != nil {
		r.out.fail(r.failure)
	}
}

func (g *Gateway) serve(r *request) error {
	if err := r.parse(); err != nil {
		return err
	}
	if err := g.translateImpersonation(r); err != nil {
		return err
	}
	found, err := g.identify(r.in.Context(), r.credential)
	if err != nil {
		return err
	}
	r.needsImpersonation = found.needsImpersonation
	if err := g.place(r, found.who); err != nil {
		return err
	}
	if err := g.enterSpace(r); err != nil {
		return err
	}
	release, err := g.seats.take(r)
	if err != nil {
		return err
	}
	defer release()
	if err := g.translateBody(r); err != nil {
		return err
	}
	if err := g.createDefault(r); err != nil {
		return err
	}
	seesCluster := r.view.Caller.IsSystem() && (r.space == "" || r.space == space.All)
	for _, route := range routes {
		if g.AuditOnly && !route.inAuditMode || seesCluster && !route.forSystem {
			continue
		}
		r.route = route.name
		if err := route.serve(g, r); !errors.Is(err, errNotMine) {
			return err
		}
	}
	r.route = "forwarded"
	return g.forward(r)
}

// place finds the caller's tenant, and the tenant that pays for the request.
func (g *Gateway) place(r *request, who user.Info) (err error) {
	r.attributes.User = who
	if r.view, err = tenancy.NewResolver(r.in.Context(), g.Source, who, "", false); err != nil {
		return err
	}
	if caller := r.view.Caller; caller.Tenant != nil && !caller.IsSystem() {
		r.tenant, r.payer = caller.Tenant.Name, g.payerOf(r)
	}
	return nil
}
