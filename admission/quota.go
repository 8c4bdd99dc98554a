package admission

import (
	"crypto/rand"
	"errors"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// withinQuota runs last, because it reserves.
func withinQuota(r *request) error {
	if r.options.Quota == nil || !r.mayUseMore() {
		return nil
	}
	tenant, reservation, err := r.charge()
	if err != nil || len(reservation.Extra) == 0 {
		return err
	}
	err = r.options.Quota.Reserve(r.ctx, tenant.Name, r.limits(tenant), reservation, r.DryRun != nil && *r.DryRun)
	_, exceeded := errors.AsType[*quota.Exceeded](err)
	switch {
	case exceeded && !r.view.Caller.IsSystem() && !r.view.IsMember(r.view.Caller, tenant):
		return refuse("exceeded quota of tenant %q: ask one of its owners", tenant.Name)
	case exceeded:
		return refuse("exceeded quota of tenant %q: %v; free some, or ask the cluster's operator for more", tenant.Name, err)
	case errors.Is(err, quota.ErrExists):
		return refusal{apierrors.NewAlreadyExists(r.resource, reservation.Name).ErrStatus}
	case errors.Is(err, quota.ErrUnsettled), errors.Is(err, quota.ErrFull):
		return retryShortly("%v: try again shortly", err)
	}
	return err
}

func (r *request) mayUseMore() bool {
	switch {
	case r.SubResource != "":
		return r.updates() && r.resource == pods && r.SubResource == "resize"
	case !r.updates():
		return r.creates()
	case r.resource == namespaces:
		// No tenant can keep the operator from moving or relabelling its namespaces.
		return !r.view.Caller.IsSystem()
	}
	return r.resource == services || r.resource == claims || v1alpha1.IsPolicyResource(r.resource)
}

// limits leaves out the defaults for policy where they cannot apply, which spares a pod the map.
func (r *request) limits(tenant *tenancy.Tenant) quota.Amounts {
	if v1alpha1.IsPolicyResource(r.resource) {
		return v1alpha1.WithPolicyLimits(r.view.Quota(tenant))
	}
	return r.view.Quota(tenant)
}

// charge returns the tenant that pays, and a reservation whose Extra is empty if nothing is due.
func (r *request) charge() (tenant *tenancy.Tenant, reservation quota.Reservation, err error) {
	if tenant = r.place.Tenant; r.resource != namespaces && (!r.place.IsTenants() || !r.isLimited(tenant)) {
		return nil, reservation, nil
	}
	object, err := r.counted()
	if err != nil {
		return nil, reservation, err
	}
	if r.resource == namespaces {
		tenant = r.view.Tenant(object.GetLabels()[v1alpha1.TenantKey])
		if tenant == nil || tenant.IsSystem() || r.creates() && object.GetName() == v1alpha1.Home(tenant.Name) {
			return nil, reservation, nil
		}
	}
	limit := r.limits(tenant)
	if pod, ok := object.(*corev1.Pod); ok {
		pod.Status.Phase = "" // one that is being resized may yet run
		if container, field := quota.Unstated(&pod.Spec, limit); container != "" && r.creates() {
			return nil, reservation, refuse("container %q must set resources.%s, which the quota of tenant %q limits", container, field, tenant.Name)
		}
	}
	reservation = quota.Reservation{ID: rand.Text()[:12], Want: quota.Limited(r.resource, object, limit), Write: quota.Write{
		Slot: quota.Slot{Resource: r.resource.String(), Namespace: r.namespace, Name: object.GetName()}, UID: object.GetUID(), Update: r.updates(),
	}}
	var before quota.Amounts
	if r.updates() {
		old := quota.NewObject(r.resource)
		if err := decodeSide(r.OldObject, old); err != nil {
			return nil, reservation, err
		}
		before = quota.Usage(r.resource, old)
		reservation.Base, _ = strconv.ParseUint(old.GetResourceVersion(), 10, 64) // a file's object has none
	}
	reservation.Extra = quota.Beyond(reservation.Want, before)
	return tenant, reservation, nil
}

// counted returns the new object, as far as quota reads it. A new pod's status is its author's word, and does not count.
func (r *request) counted() (metav1.Object, error) {
	if r.resource != pods || !r.creates() {
		object := quota.NewObject(r.resource)
		return object, decodeSide(r.Object, object)
	}
	c, err := r.readWorkload()
	if err != nil {
		return nil, err
	}
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: c.new.Metadata.Name, UID: c.new.Metadata.UID}, Spec: *c.new.pod(r.resource)}, nil
}

func (r *request) isLimited(tenant *tenancy.Tenant) bool {
	if v1alpha1.IsPolicyResource(r.resource) {
		return true
	}
	for name := range r.view.Quota(tenant) {
		if resource, _ := v1alpha1.QuotaResource(name); resource == r.resource {
			return true
		}
	}
	return false
}
