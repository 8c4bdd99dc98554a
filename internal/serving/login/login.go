// Package login serves POST /login, which trades a password or a client certificate for a token.
package login

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"runtime"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/api/wire"
	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/internal/telemetry"
	"github.com/tenantgate/tenantgate/providers"
)

// Func trades credentials for a token.
type Func func(context.Context, providers.Credentials) (token string, expires time.Time, err error)

// Desk signs people in, at the login listener and in the console. It limits password guessing, because anybody can
// reach those.
//
// The strict limit is for each pair of user and address, so that a stranger at one address cannot lock a user out.
// Looser limits apply to each address and to each user. Successful logins count too. Otherwise a user with the same
// name in another tenant could earn more guesses by signing in.
type Desk struct {
	// Handler is the route of the login listener.
	http.Handler

	logIn                     Func
	log                       *slog.Logger
	byAddress, byPair, byUser *budget.Budgets
	// slots limits how many passwords are hashed at once, to leave most processors for reviews.
	slots chan struct{}
}

const maxLoginWait = 5 * time.Second

// New returns a Desk.
func New(logIn Func, metrics *telemetry.Metrics, log *slog.Logger) *Desk {
	l := &Desk{
		logIn: logIn, log: log, slots: make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/4)),
		byAddress: budget.New(2, 60), byPair: budget.New(0.1, 10), byUser: budget.New(1, 60),
	}
	router := chi.NewRouter()
	router.Post("/login", metrics.Route("/login").Measure(l.serve))
	l.Handler = router
	return l
}

func (l *Desk) serve(out http.ResponseWriter, in *http.Request) telemetry.Result {
	out.Header().Set("Cache-Control", "no-store")
	credentials, ok := credentialsOf(in)
	if !ok {
		return unauthorized(out, "send Basic credentials or a client certificate")
	}
	if !l.Admits(in, credentials.Username, credentials.Tenant) {
		out.Header().Set("Retry-After", "10")
		http.Error(out, "too many attempts: wait 10 seconds", http.StatusTooManyRequests)
		return telemetry.Throttled
	}

	reply, err := l.LogIn(in.Context(), credentials)
	if _, refused := errors.AsType[*providers.Refusal](err); refused {
		l.log.Info("refused a login", "address", addressOf(in), "cause", err)
		return unauthorized(out, err.Error())
	}
	if err != nil {
		l.log.Warn("could not decide a login", "cause", err)
		http.Error(out, "tenantgate cannot sign anybody in now: try again, or ask its operator to read its log",
			http.StatusServiceUnavailable)
		return telemetry.Failed
	}
	out.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(out).Encode(reply) // fails only if the client has left
	return telemetry.Allowed
}

// Admits counts one attempt, and reports whether it is within the limits. The user is empty if the attempt names none.
func (l *Desk) Admits(in *http.Request, username, realm string) bool {
	address := addressOf(in)
	// The key includes the realm, so that users with the same name who give their tenants have separate limits.
	user := fmt.Sprintf("%x", sha256.Sum256([]byte(username+":"+realm)))
	return l.byAddress.Of(address).Allow() &&
		(username == "" || l.byPair.Of(user+address).Allow() && l.byUser.Of(user).Allow())
}

// LogIn checks credentials that Admits has let through.
func (l *Desk) LogIn(ctx context.Context, credentials providers.Credentials) (reply wire.LoginReply, err error) {
	if credentials.Username != "" {
		ctx, cancel := context.WithTimeout(ctx, maxLoginWait)
		defer cancel()
		select {
		case l.slots <- struct{}{}:
			defer func() { <-l.slots }()
		case <-ctx.Done():
			return reply, errors.New("too many passwords are waiting to be checked")
		}
	}
	reply.Token, reply.Expires, err = l.logIn(ctx, credentials)
	reply.Expires = reply.Expires.UTC()
	return reply, err
}

// credentialsOf prefers a password to a certificate, because some clients present their certificate to every server.
func credentialsOf(in *http.Request) (providers.Credentials, bool) {
	if username, password, ok := in.BasicAuth(); ok {
		return providers.Credentials{
			Username: username, Password: password, Tenant: v1alpha1.FoldTenantName(in.URL.Query().Get("tenant")),
		}, username != ""
	}
	if in.TLS == nil || len(in.TLS.PeerCertificates) == 0 {
		return providers.Credentials{}, false
	}
	return providers.Credentials{Certificates: in.TLS.PeerCertificates}, true
}

// addressOf returns the client's address for rate limiting. It ignores headers such as X-Forwarded-For, which a client
// can forge. It counts a whole IPv6 /64 network as one address.
func addressOf(in *http.Request) string {
	peer, _ := netip.ParseAddrPort(in.RemoteAddr)
	address := peer.Addr().Unmap()
	if network, err := address.Prefix(64); err == nil && address.Is6() {
		return network.String()
	}
	return address.String()
}

func unauthorized(out http.ResponseWriter, reason string) telemetry.Result {
	out.Header().Set("WWW-Authenticate", `Basic realm="tenantgate", charset="UTF-8"`)
	http.Error(out, reason, http.StatusUnauthorized)
	return telemetry.Denied
}
