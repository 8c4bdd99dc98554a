package webhooks

import (
	"context"
	"errors"
	"time"

	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// Accounts charges the time of reviews to tenants. The zero value charges nobody.
type Accounts struct {
	Turns *budget.Turns
	// Snapshot places callers and namespaces in tenants.
	Snapshot func() (*tenancy.Snapshot, error)
}

// A billable review can be charged to a tenant. A TokenReview cannot, because its tenant is known only afterwards.
type billable interface {
	// cause returns the caller and the request's namespace. billsSystem is set if that namespace's tenant pays when the
	// caller is the system.
	cause() (who user.Info, namespace string, billsSystem bool)
	// throttle returns the reply for a tenant that must wait.
	throttle(*budget.Refusal) reply
}

// payerOf returns "" for the system's own work, and for a caller with no tenant, whose refusal costs nothing.
// bySystem is set if a system caller works in the payer's namespace.
func (a Accounts) payerOf(review billable) (tenant string, bySystem bool) {
	snapshot, err := a.Snapshot()
	if err != nil {
		return "", false
	}
	who, namespace, billsSystem := review.cause()
	payer := snapshot.PayerIn(snapshot.Caller(who), namespace)
	bySystem = payer.IsSystem()
	if bySystem && billsSystem {
		payer = snapshot.PlaceOf(namespace).Tenant
	}
	if payer == nil || payer.IsSystem() {
		return "", false
	}
	return payer.Name, bySystem
}

// decideInTurn decides a review in its payer's turn, or refuses it before any costly work.
func (a Accounts) decideInTurn(ctx context.Context, review review, body *body, record *tenancy.Record) (reply, error) {
	bill, isBillable := review.(billable)
	if !isBillable || a.Turns == nil {
		return decide(ctx, review, record)
	}
	payer, bySystem := a.payerOf(bill)
	request := budget.Request{Tenant: payer, Took: time.Since(body.arrived)}
	request.Room, request.Size = body.weight()
	turn, err := a.Turns.Begin(ctx, request)
	if refusal, refused := errors.AsType[*budget.Refusal](err); refused {
		record.Tenant, record.Step, record.Code = request.Tenant, "share", refusal.Code
		if bySystem {
			refusal.Wait = 0 // a controller that is told to wait holds a worker that all tenants share
		}
		return bill.throttle(refusal), nil
	} else if err != nil {
		return review.undecided(), err
	}
	defer turn.End()
	return decide(turn, review, record)
}
