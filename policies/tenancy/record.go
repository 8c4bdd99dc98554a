package tenancy

import (
	"context"

	"github.com/tenantgate/tenantgate/api/refusal"
)

// Record is how a review was decided, for logs and metrics.
type Record struct {
	// Tenant is the caller's, and Space the target's. Either may be empty.
	Tenant, Space string
	// Step names the step of authorization, or the guard, that decided.
	Step string
	// Grant is the one that decided, if any.
	Grant *Grant
	// Code says why the request was not allowed. It is nil for an allowed request.
	Code *refusal.Code
	// Notable marks a review that is logged with the refusals although it is not one.
	Notable bool
}

type recordKey struct{}

// WithRecord returns a context under which a review fills in the record.
func WithRecord(ctx context.Context, record *Record) context.Context {
	return context.WithValue(ctx, recordKey{}, record)
}

// Record writes the caller's tenant and the target's into the context's record. It returns the record, so that the
// review can fill in the other fields.
func (v *View) Record(ctx context.Context, place Place) *Record {
	record, ok := ctx.Value(recordKey{}).(*Record)
	if !ok {
		record = &Record{}
	}
	record.Space = place.Space()
	if v.Caller.Tenant != nil {
		record.Tenant = v.Caller.Tenant.Name
	}
	return record
}
