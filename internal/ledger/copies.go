package ledger

import (
	"context"
	"crypto/rand"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// ReserveCopy reserves quota for an object that the controller creates at a tenant's request. The controller's writes
// are not sent to admission.
func (l *Ledgers) ReserveCopy(
	ctx context.Context, tenant *tenancy.Tenant, resource schema.GroupResource, object metav1.Object,
) error {
	limit := l.store.Latest().Quota(tenant)
	want := quota.Limited(resource, object, limit)
	if len(want) == 0 {
		return nil
	}
	// The copy's uid is not known yet, so the reservation stays until it lapses. It costs nothing once the copy exists.
	return l.Reserve(ctx, tenant.Name, limit, quota.Reservation{
		ID: rand.Text()[:12], Want: want, Extra: want, Write: quota.Write{
			Slot: quota.Slot{Resource: resource.String(), Namespace: object.GetNamespace(), Name: object.GetName()},
			UID:  uuid.NewUUID(),
		},
	}, false)
}
