package admission

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// volumes refuses a claim that picks an existing PersistentVolume, which may hold another tenant's data.
func volumes(r *request) error {
	if r.SubResource != "" || !r.place.IsTenantNamespace() {
		return nil
	}
	var before, after []claimTemplate
	if r.resource == claims {
		// The claim is decoded for every caller, because decoding also refuses a size that quota could not add up.
		c, err := decode[corev1.PersistentVolumeClaim](r)
		if err != nil {
			return err
		}
		// That volume was reserved before the namespace was this tenant's. Even the binder must not hand it over.
		owner := tenancy.OwnerOf(persistentVolumes, c.new.Spec.VolumeName)
		if owner != "" && owner != r.place.Tenant.Name && c.old.Spec.VolumeName == "" {
			return refusal.VolumeOfAnotherTenant.With()
		} else if r.assignsVolumes(&c.new) {
			return nil
		}
		before, after = []claimTemplate{{Spec: c.old.Spec}}, []claimTemplate{{Spec: c.new.Spec}}
	} else {
		c, err := r.readWorkload()
		if err != nil {
			return err
		}
		before, after = c.old.claims(r.resource), c.new.claims(r.resource)
	}
	picks := added(volumePicks(before, r.place.Tenant.Name), volumePicks(after, r.place.Tenant.Name))
	if len(picks) > 0 && !r.place.Tenant.Spec.Allow.ExistingVolumes {
		return refusal.ExistingVolume.With(r.place.Tenant.Name, picks[0])
	}
	return nil
}

// assignsVolumes is true for the binder, which updates a claim, and for an operator in person.
// A controller that creates a claim may be copying a tenant's template.
// An audit cannot know who wrote a claim, so it leaves out only the claims that have been bound.
func (r *request) assignsVolumes(claim *corev1.PersistentVolumeClaim) bool {
	if r.auditing {
		return claim.Status.Phase == corev1.ClaimBound || claim.Status.Phase == corev1.ClaimLost
	}
	return r.view.Caller.IsSystem() && (r.updates() || !r.isFromController())
}

// volumePicks leaves out the tenant's own volumes.
func volumePicks(claims []claimTemplate, tenant string) (picks []string) {
	for i := range claims {
		spec := &claims[i].Spec
		if spec.VolumeName != "" && tenancy.OwnerOf(persistentVolumes, spec.VolumeName) != tenant {
			picks = append(picks, fmt.Sprintf("volumeName %.253q", spec.VolumeName))
		}
		if spec.Selector != nil {
			picks = append(picks, "a selector")
		}
	}
	return picks
}
