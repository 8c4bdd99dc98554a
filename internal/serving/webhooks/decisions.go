package webhooks

import (
	"time"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/internal/telemetry"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// decisionOf describes an answered review for the decision log.
func decisionOf(review review, reply reply, record *tenancy.Record, cause error, start time.Time) *telemetry.Decision {
	d := &telemetry.Decision{
		Time: start.UTC(), Tenant: record.Tenant, Space: record.Space, Step: record.Step,
		Result: reply.result.String(), Reason: reply.reason, Micros: time.Since(start).Microseconds(),
	}
	review.describe(d)
	if record.Grant != nil {
		d.Rule = record.Grant.String()
	}
	if record.Code != nil {
		d.Code = record.Code.Name
	}
	if cause != nil {
		d.Error = cause.Error()
	}
	if reply.reason == refusal.UndecidedMessage {
		d.Code = refusal.Undecided.Name
	}
	return d
}
