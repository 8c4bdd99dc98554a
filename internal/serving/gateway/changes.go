package gateway

import (
	"context"
	"io"
	"time"

	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/internal/serving/insights"
)

// ChangesPath is a stream of server-sent events. Each says only that the caller's pages may be out of date.
const ChangesPath = insights.Prefix + "changes"

const (
	// Some of what a page shows is not in the feed, such as the usage of each project. So there is an event this often.
	maxChangeInterval = 10 * time.Second
	minChangeInterval = 500 * time.Millisecond
)

// serveChanges follows the caller's tenant, and the organization in the query if the caller may know of it.
func (g *Gateway) serveChanges(r *request) error {
	caller := r.view.Caller
	if caller.Tenant == nil {
		return caller.NoTenant
	}
	followed := []string{caller.Tenant.Name}
	if tenant := r.view.Tenant(r.in.URL.Query().Get("organization")); tenant != nil {
		if isKnown, err := r.view.MayKnowOfTenant(r.in.Context(), r.view.Caller, tenant); err != nil {
			return err
		} else if isKnown && caller.IsSystem() {
			followed = []string{tenant.Name}
		} else if isKnown {
			followed = append(followed, tenant.Name)
		}
	}
	follower := g.Feed.NewFollower()
	defer follower.Follow()
	follower.Follow(followed...)
	r.attributes.Verb = "watch" // so that the stream ends with its token
	ctx, end := g.beginStream(
		r.in.Context(),
		r,
		func(context.Context, authorizer.AttributesRecord) error { return nil },
	)
	defer end()
	r.out.Header().Set("Content-Type", "text/event-stream")
	for {
		if waitFor(ctx, maxChangeInterval, follower.Changed); ctx.Err() != nil {
			return nil
		}
		if _, err := io.WriteString(r.out, "data: change\n\n"); err != nil || r.out.FlushError() != nil {
			return nil // the client has left
		}
		waitFor(ctx, minChangeInterval, nil)
	}
}
