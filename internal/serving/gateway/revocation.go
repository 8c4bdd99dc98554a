package gateway

import (
	"context"
	"errors"
	"net/http"
	"time"

	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const (
	// Streams are checked this often, because nothing announces a revoked token or Keystone role.
	recheckInterval = 5 * time.Second
	// A change in the caller's tenant causes a check sooner, but no more often than this.
	minRecheckInterval = time.Second
	// maxUnchecked is how long a stream may stay open while its checks give no answer.
	maxUnchecked = 15 * time.Second
)

var errUnchecked = errors.New("the stream could not be authorized again")

// A check returns nil if the request would still be served as it is.
type check func(context.Context, authorizer.AttributesRecord) error

// beginStream returns a context that ends when the server stops, or when the stream fails its check. Its cause says
// why. The handler must call end before it returns.
func (g *Gateway) beginStream(ctx context.Context, r *request, stillValid check) (_ context.Context, end func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stopFollowingServer := context.AfterFunc(g.lifetime, func() { cancel(nil) })
	// A system caller's stream is checked only for a change in the namespaces of a space.
	isUnchecked := r.view.Caller.IsSystem() && r.route != "filtered"
	done := make(chan struct{})
	r.view = tenancy.Resolver{}
	if g.AuditOnly || isUnchecked {
		close(done)
	} else {
		go func() {
			defer close(done)
			if cause := g.recheck(ctx, r, stillValid); cause != nil {
				cancel(cause)
				g.Metrics.CountClosed(closeReason(cause))
				g.logDecision(r, "stream closed", cause, false)
			}
		}()
	}
	return ctx, func() {
		stopFollowingServer()
		cancel(nil)
		<-done
	}
}

// recheck returns the reason to close the stream, or nil when ctx ends.
func (g *Gateway) recheck(ctx context.Context, r *request, stillValid check) error {
	follower := g.Feed.NewFollower()
	defer follower.Follow()
	follower.Follow(r.tenant, r.space)
	attributes, validUntil := r.attributes, time.Now().Add(maxUnchecked)
	for {
		waitFor(ctx, minRecheckInterval, nil)
		waitFor(ctx, recheckInterval-minRecheckInterval, follower.Changed)
		if ctx.Err() != nil {
			return nil
		}
		began := time.Now()
		attempt, cancel := context.WithDeadline(ctx, validUntil)
		err := g.checkStream(attempt, r, &attributes, stillValid)
		cancel()
		switch {
		case ctx.Err() != nil:
			return nil
		case err == nil:
			validUntil = began.Add(maxUnchecked)
		case isDefinite(err):
			return err
		case time.Until(validUntil) < recheckInterval:
			return errors.Join(errUnchecked, err)
		}
	}
}

func waitFor(ctx context.Context, limit time.Duration, signal <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-signal:
	case <-time.After(limit):
	}
}

// checkStream updates the caller in attributes, because a token's groups can change.
func (g *Gateway) checkStream(
	ctx context.Context, r *request, attributes *authorizer.AttributesRecord, stillValid check,
) error {
	switch found, err := g.identify(ctx, r.credential); {
	case err == nil:
		attributes.User = found.who
	case !errors.Is(err, errBadToken) || !r.outlivesItsToken():
		return err
	}
	return stillValid(ctx, *attributes)
}

// outlivesItsToken is true for a shell, which cannot reconnect with a new token as a watch does. It stays open while
// its user keeps the grant. With impersonation that is not enough, because the real user could no longer be checked.
func (r *request) outlivesItsToken() bool {
	return r.attributes.Verb != "watch" && len(r.credential.impersonation) == 0 && r.credential.mayHaveExpired()
}

// isDefinite tells a refusal from a failure to decide.
func isDefinite(err error) bool {
	code := statusOf(err).Code
	return code < http.StatusInternalServerError && code != http.StatusTooManyRequests
}

func closeReason(cause error) string {
	switch {
	case errors.Is(cause, errUnchecked):
		return "unchecked"
	case errors.Is(cause, errScopeChanged):
		return "changed"
	}
	return "revoked"
}
