package tenancy

import "context"

// Record is how a review was decided, for logs and metrics.
type Record struct {
	// Tenant is the caller's, and Space the target's. Either may be empty.
	Tenant, Space string
	// Step names the step of authorization, or the guard, that decided.
	Step string
	// Grant is the one that decided, if any.
	Grant *Grant
	// Notable marks what an operator should hear of even if it is not refused.
	Notable bool
}

type recordKey struct{}

// WithRecord has the review that runs under the context fill in the record.
func WithRecord(ctx context.Context, record *Record) context.Context {
	return context.WithValue(ctx, recordKey{}, record)
}

// Record notes who acts where, and returns the record for the rest.
func (v *View) Record(ctx context.Context, place Place) *Record {
	record, ok := ctx.Value(recordKey{}).(*Record)
	if !ok {
		record = &Record{}
	}
	if record.Space = place.Space(); v.Caller.Tenant != nil {
		record.Tenant = v.Caller.Tenant.Name
	}
	return record
}
