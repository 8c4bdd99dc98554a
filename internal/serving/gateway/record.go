package gateway

import (
	"errors"
	"net/http"
	"time"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/internal/telemetry"
	"github.com/tenantgate/tenantgate/providers"
)

// record counts a finished request. The webhooks log the forwarded ones, except on a managed cluster.
func (g *Gateway) record(r *request) {
	g.Metrics.CountRequest(r.route, r.out.code)
	switch {
	case r.failure != nil && r.in.Context().Err() == nil && r.out.code != http.StatusSwitchingProtocols:
		g.logDecision(r, r.route, r.failure, false)
	case r.logged:
	case r.route != "forwarded":
		g.logDecision(r, r.route, nil, false)
	case g.isManaged():
		g.logForwarded(r)
	}
}

func (g *Gateway) logForwarded(r *request) {
	r.logged = true
	g.logDecision(r, r.route, r.unenforced, r.decided.Notable)
}

// logOwnRead names the caller of a read that the API server's audit log attributes to the gateway.
func (g *Gateway) logOwnRead(r *request) {
	r.logged = true
	g.logDecision(r, "read by the gateway's account", nil, true)
}

// decision describes the request, without its outcome.
func (r *request) decision() *telemetry.Decision {
	a := &r.attributes
	d := &telemetry.Decision{
		Time: time.Now(), Route: "gateway", Tenant: r.tenant, Micros: time.Since(r.began).Microseconds(),
		Verb: a.Verb, APIGroup: a.APIGroup, Resource: a.Resource, Subresource: a.Subresource,
		Namespace: a.Namespace, Name: a.Name,
	}
	if a.User != nil {
		d.User = a.User.GetName()
	}
	if !a.ResourceRequest {
		d.Path = r.in.URL.Path
	}
	return d
}

func (g *Gateway) logDecision(r *request, step string, failure error, isNotable bool) {
	d := r.decision()
	if d.Step = step; step == "forwarded" && r.decided.Step != "" {
		d.Step, d.Space = r.decided.Step, r.decided.Space
		if r.decided.Grant != nil {
			d.Rule = r.decided.Grant.String()
		}
	}
	result := telemetry.Allowed
	if failure != nil {
		result = describeFailure(d, failure)
	}
	if d.Result = result.String(); g.Decisions.Wants(result, isNotable) {
		g.Decisions.Add(d)
	}
}

// describeFailure leaves out the message of a Status, which may be the API server's.
func describeFailure(d *telemetry.Decision, failure error) telemetry.Result {
	status := statusOf(failure)
	d.Reason = string(status.Reason)
	if refused, ok := errors.AsType[*refusal.Refusal](failure); ok {
		d.Code, d.Reason = refused.Code.Name, refused.Error()
	} else if refused, ok := errors.AsType[*providers.Refusal](failure); ok {
		d.Reason = refused.Error()
	}
	switch {
	case status.Code == http.StatusUnauthorized, status.Code == http.StatusForbidden:
		return telemetry.Denied
	case status.Code == http.StatusTooManyRequests:
		return telemetry.Throttled
	case status.Code < http.StatusInternalServerError:
		return telemetry.Malformed
	case status.Message == refusal.UndecidedMessage:
		d.Error = failure.Error()
	}
	return telemetry.Failed
}
