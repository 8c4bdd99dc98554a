package admission

import (
	corev1 "k8s.io/api/core/v1"
)

// storageClasses limits the classes of a claim, and of the claims that a workload will cause.
func storageClasses(r *request) error {
	if !r.place.IsTenantNamespace() {
		return nil
	}
	if allow := &r.place.Tenant.Spec.Allow; allow.StorageClasses == nil && allow.VolumeAttributesClasses == nil {
		return nil
	}
	if r.resource == claims {
		return judge(r, storageFaults)
	}
	return r.judgeWorkload(func(r *request, w *workload) (found faults) {
		for _, claim := range w.claims(r.resource) {
			found = append(found, storageFaults(r, &claim)...)
		}
		return found
	})
}

func storageFaults(r *request, claim *claimTemplate) (found faults) {
	tenant := r.place.Tenant
	allow := &tenant.Spec.Allow
	list := classList{"storage class", "storageClasses", allow.StorageClasses, tenant.Defaults().StorageClass}
	found = r.statedClassFaults(list, claim.Metadata, corev1.BetaStorageClassAnnotation,
		claim.Spec.StorageClassName, r.view.DefaultStorageClass())
	if class := claim.Spec.VolumeAttributesClassName; class != nil && *class != "" {
		found = append(found, r.classFaults(classList{
			kind: "volume attributes class", field: "volumeAttributesClasses", allowed: allow.VolumeAttributesClasses,
		}, *class)...)
	}
	return found
}

// fillStorageClass gives a new claim its tenant's default class, in place of the cluster's.
func fillStorageClass(r *request, p *patch) error {
	if !r.place.IsTenantNamespace() || r.place.Tenant.Defaults().StorageClass == "" {
		return nil
	}
	c, err := decode[claimTemplate](r)
	if err != nil {
		return err
	}
	if _, isAnnotated := c.new.Metadata.Annotations[corev1.BetaStorageClassAnnotation]; !isAnnotated {
		r.fillClass(p, "storageClassName", c.new.Spec.StorageClassName,
			r.place.Tenant.Defaults().StorageClass, r.view.DefaultStorageClass())
	}
	return nil
}

// fillClass sets a field of the spec to the tenant's default class, unless the object's author has chosen a class.
func (r *request) fillClass(p *patch, field string, current *string, tenants, clusters string) {
	isLeftOut := current == nil || r.creates() && clusters != "" && *current == clusters && !r.states(field)
	if want := r.expand(tenants); isLeftOut && (current == nil || *current != want) {
		p.add("/spec/"+field, want)
	}
}
