package admission

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// withinQuota reserves what the write will use in its tenant's ledger, or refuses the write.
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
		return refusal.HostQuotaExceeded.With(tenant.Name)
	case exceeded:
		return refusal.QuotaExceeded.With(tenant.Name, err.Error())
	case errors.Is(err, quota.ErrExists):
		return alreadyExists{apierrors.NewAlreadyExists(r.resource, reservation.Name)}
	case errors.Is(err, quota.ErrUnsettled), errors.Is(err, quota.ErrFull):
		return refusal.QuotaBusy.With(err.Error())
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
	return r.resource == services || r.resource == claims || r.resource == deviceClaims ||
		v1alpha1.IsPolicyResource(r.resource)
}

// limits returns the tenant's quota. It adds the default limits on policy objects only for those, to save a pod's
// review from copying the map.
func (r *request) limits(tenant *tenancy.Tenant) quota.Amounts {
	if limit, isOwn := r.view.OwnLimit(tenant, r.resource); isOwn {
		return quota.Amounts{corev1.ResourceName("count/" + r.resource.String()): limit}
	} else if v1alpha1.IsPolicyResource(r.resource) {
		return v1alpha1.WithPolicyLimits(r.view.Quota(tenant))
	}
	return r.view.Quota(tenant)
}

// charge returns the tenant that pays, and a reservation whose Extra is empty if nothing is due.
func (r *request) charge() (tenant *tenancy.Tenant, reservation quota.Reservation, err error) {
	if r.place.IsTenantNamespace() {
		tenant = r.place.Tenant
	} else if _, tenant, err = r.ownerOfObject(); err != nil {
		return nil, reservation, err
	}
	if r.resource != namespaces && (tenant == nil || !r.isLimited(tenant)) {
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
		pod.Status.Phase = "" // a pod that is being resized counts, whatever its phase
		if container, field := quota.Unstated(&pod.Spec, limit); field != "" && r.creates() {
			return nil, reservation, refusal.ResourceNotStated.With(container, field, tenant.Name)
		}
	}
	devices, err := r.limitedDevices(object, limit)
	if err != nil {
		return nil, reservation, err
	}
	want := quota.Limited(r.resource, object, limit)
	if devices != nil {
		want = quota.Only(devices.Fold(quota.Usage(r.resource, object)), limit)
	}
	reservation = quota.Reservation{ID: rand.Text()[:12], Want: want, Write: quota.Write{
		Slot: quota.Slot{Resource: r.resource.String(), Namespace: r.namespace, Name: object.GetName()},
		UID:  object.GetUID(), Update: r.updates(),
	}}
	var before quota.Amounts
	if r.updates() {
		old := quota.NewObject(r.resource)
		if err := decodeSide(r.OldObject, old); err != nil {
			return nil, reservation, err
		}
		before = devices.Fold(quota.Usage(r.resource, old))
		reservation.Base, _ = strconv.ParseUint(old.GetResourceVersion(), 10, 64) // an object from a file has none
	}
	reservation.Extra = quota.Beyond(reservation.Want, before)
	return tenant, reservation, nil
}

// counted returns the fields of the new object that quota reads. It leaves out a new pod's status, which the caller
// could forge.
func (r *request) counted() (metav1.Object, error) {
	if r.resource != pods || !r.creates() {
		object := quota.NewObject(r.resource)
		return object, decodeSide(r.Object, object)
	}
	c, err := r.readWorkload()
	if err != nil {
		return nil, err
	}
	spec := c.new.pod(pods)
	if spec.resourceNames() > maxResourceNames {
		return nil, refusal.ObjectInvalid.With(fmt.Sprintf("a pod can name at most %d resources", maxResourceNames))
	}
	pod := spec.forResourceSums()
	pod.Name, pod.UID = c.new.Metadata.Name, c.new.Metadata.UID
	return pod, nil
}

func (r *request) isLimited(tenant *tenancy.Tenant) bool {
	if _, isOwn := r.view.OwnLimit(tenant, r.resource); isOwn || v1alpha1.IsPolicyResource(r.resource) ||
		r.resource == deviceClaims {
		return true
	}
	for name := range r.view.Quota(tenant) {
		if counted, _ := v1alpha1.QuotaResource(name); counted == r.resource ||
			counted == deviceClaims && r.resource == pods {
			return true
		}
	}
	return false
}

// limitedDevices returns the quota's names for devices, if the object can ask for any.
func (r *request) limitedDevices(object metav1.Object, limit quota.Amounts) (quota.Devices, error) {
	if r.resource != pods && r.resource != deviceClaims {
		return nil, nil
	}
	devices := quota.DevicesOf(limit, r.view.Snapshot)
	if r.resource == pods {
		return devices, nil
	}
	if err := r.view.FaultOf(tenancy.Object{Kind: tenancy.DeviceClassKind}); err != nil && r.creates() {
		return nil, fmt.Errorf("a claim's devices cannot be counted without the DeviceClasses: %w", err)
	}
	if devices != nil && quota.StandsForPod(object) && !r.view.Caller.IsSystem() {
		return nil, refusal.SchedulersClaim.With(resourcev1.ExtendedResourceClaimAnnotation)
	}
	return devices, nil
}
