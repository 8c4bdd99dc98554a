// Package console is the web application for tenants' owners and for operators.
//
// It decides nothing. It is a client of the gateway, which it calls with the signed-in user's token, and it renders
// the replies as HTML. The table of routes lists its pages.
package console

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	utilcache "k8s.io/apimachinery/pkg/util/cache"

	"github.com/tenantgate/tenantgate/cache"
	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/internal/serving/console/session"
	"github.com/tenantgate/tenantgate/internal/serving/login"
	"github.com/tenantgate/tenantgate/internal/state/providerset"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/tokenreview"
)

const (
	root        = "/console/"
	keyPurpose  = "tenantgate console cookie"
	maxFormSize = 64 << 10
	pagesAtOnce = 6
)

// Providers are the ways to sign in.
type Providers interface {
	Latest() *tenancy.Snapshot
	Provider(name string) providerset.Provider
}

// Options are what the console needs.
type Options struct {
	// Gateway also gets every request that is not the console's.
	Gateway   http.Handler
	Providers Providers
	Keys      *tokenreview.LoginKeys
	Login     *login.Desk
	// GatewayCA returns the PEM for a kubeconfig, or nil.
	GatewayCA func() []byte
	Log       *slog.Logger
}

type console struct {
	Options

	site     *site
	signIns  session.Cookie[signIn]
	attempts session.Cookie[codeAttempt]
	// turns lets each tenant have pagesAtOnce pages under way.
	turns *budget.Turns
	// ended has the ids of the sign-ins that were ended at this replica.
	ended *utilcache.LRUExpireCache
	// renewals lets a browser's concurrent requests share one use of a refresh token.
	renewals *cache.Cache[renewal]
}

// routes need a sign-in. A form is shown by GET, and sent by POST to the same address.
var routes = []struct {
	pattern string
	serve   func(*visit) error
	isForm  bool
}{
	{pattern: "", serve: (*visit).home},
	{pattern: "account", serve: (*visit).account},
	{pattern: "new-organization", serve: (*visit).newOrganization, isForm: true},

	{pattern: "o/{organization}", serve: (*visit).projects},
	{pattern: "o/{organization}/delete", serve: (*visit).deleteOrganization, isForm: true},
	{pattern: "o/{organization}/new-project", serve: (*visit).newProject, isForm: true},
	{pattern: "o/{organization}/people", serve: (*visit).people},
	{pattern: "o/{organization}/people/add", serve: (*visit).addPerson, isForm: true},
	{pattern: "o/{organization}/people/remove", serve: (*visit).removePerson, isForm: true},
	{pattern: "o/{organization}/projects/{project}", serve: (*visit).people},
	{pattern: "o/{organization}/projects/{project}/add", serve: (*visit).addPerson, isForm: true},
	{pattern: "o/{organization}/projects/{project}/remove", serve: (*visit).removePerson, isForm: true},
	{pattern: "o/{organization}/projects/{project}/delete", serve: (*visit).deleteProject, isForm: true},
	{pattern: "o/{organization}/sharing", serve: (*visit).shares},
	{pattern: "o/{organization}/sharing/new", serve: (*visit).newShare, isForm: true},
	{pattern: "o/{organization}/sharing/delete", serve: (*visit).deleteShare, isForm: true},
	{pattern: "o/{organization}/quota", serve: (*visit).quota},
	{pattern: "o/{organization}/class", serve: (*visit).class},
	{pattern: "o/{organization}/policies", serve: (*visit).policies},
	{pattern: "o/{organization}/why", serve: (*visit).why},
	{pattern: "o/{organization}/who-can", serve: (*visit).whoCan},
	{pattern: "o/{organization}/refusals", serve: (*visit).refusals},
	{pattern: "o/{organization}/kubeconfig", serve: (*visit).kubeconfig},

	{pattern: "tenants", serve: (*visit).tenants},
	{pattern: "new-tenant", serve: (*visit).newTenant, isForm: true},
	{pattern: "o/{organization}/settings", serve: (*visit).settings},
	{pattern: "o/{organization}/settings/edit", serve: (*visit).editTenant, isForm: true},
	{pattern: "o/{organization}/settings/offboard", serve: (*visit).offboard, isForm: true},
	{pattern: "o/{organization}/settings/{switch}", serve: (*visit).switchTenant, isForm: true},
	{pattern: "classes", serve: (*visit).classes},
	{pattern: "providers", serve: (*visit).providers},
	{pattern: "refusals", serve: (*visit).refusals},
	{pattern: "doctor", serve: (*visit).doctor},
	{pattern: "audit", serve: (*visit).audit},
}

// New returns the handler for the gateway's listener. It works until ctx ends.
func New(ctx context.Context, options Options) (_ http.Handler, err error) {
	keys := func() [][]byte { return options.Keys.Derive(keyPurpose) }
	c := &console{
		Options: options, ended: utilcache.NewLRUExpireCache(100_000), turns: budget.NewTurns(nil, pagesAtOnce),
		signIns:  session.Cookie[signIn]{Name: "tenantgate", Path: root, Keys: keys},
		attempts: session.Cookie[codeAttempt]{Name: "tenantgate-attempt", Path: root + "callback", Keys: keys},
	}
	if c.site, err = loadSite(); err != nil {
		return nil, err
	}
	if c.renewals, err = cache.New[renewal](cache.Options{Size: 10_000, LoadTimeout: 15 * time.Second}); err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, c.renewals.Close)
	pages := c.router()
	return http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		if strings.HasPrefix(in.URL.Path+"/", root) {
			pages.ServeHTTP(out, in)
		} else {
			c.Gateway.ServeHTTP(out, in)
		}
	}), nil
}

func (c *console) router() http.Handler {
	router := chi.NewRouter()
	router.Use(protect, http.NewCrossOriginProtection().Handler, middleware.RequestSize(maxFormSize))
	router.Use(withoutFinalSlash)
	router.Get(root+"events", c.events)
	router.Handle(root+"login", http.StripPrefix(strings.TrimSuffix(root, "/"), withoutRoute(c.Login)))

	compressed := router.With(middleware.Compress(5))
	compressed.Get(root+"assets/{version}/{file}", c.site.serveAsset)
	compressed.Get(root+"sign-in", c.open((*visit).signInPage))
	compressed.Post(root+"sign-in", c.open((*visit).signInPage))
	compressed.Get(root+"sign-in/{provider}", c.open((*visit).goToIssuer))
	compressed.Get(root+"callback", c.open((*visit).returnFromIssuer))
	compressed.Post(root+"sign-out", c.open((*visit).signOut))
	for _, route := range routes {
		compressed.Get(root+route.pattern, c.signedIn(route.serve))
		if route.isForm {
			compressed.Post(root+route.pattern, c.signedIn(route.serve))
		}
	}
	router.NotFound(c.signedIn(func(*visit) error { return errNoSuchPage }))
	return router
}

// withoutFinalSlash gives each page one address.
func withoutFinalSlash(next http.Handler) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		if here := in.URL.Path; here+"/" == root || here != root && strings.HasSuffix(here, "/") {
			out.Header().Set("Location", safeNext(in.URL.RequestURI()))
			out.WriteHeader(http.StatusFound)
		} else {
			next.ServeHTTP(out, in)
		}
	})
}

// withoutRoute lets a handler that is a router of its own match the path afresh.
func withoutRoute(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		handler.ServeHTTP(out, in.WithContext(context.WithValue(in.Context(), chi.RouteCtxKey, nil)))
	})
}

var protectingHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
		"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "same-origin",
	"X-Content-Type-Options":       "nosniff",
	"Cache-Control":                "no-store",
}

func protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		for name, value := range protectingHeaders {
			out.Header().Set(name, value)
		}
		next.ServeHTTP(out, in)
	})
}
