package admission

import (
	"encoding/json"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// liftPublishedQuota moves the limits of a published ResourceQuota into an annotation, from which its copies get them.
// In spec.hard they would also apply in the system's home, and block new ledgers and tenantgate's own pods.
func liftPublishedQuota(r *request, p *patch) error {
	if r.namespace != v1alpha1.SystemHome {
		return nil
	}
	var source corev1.ResourceQuota
	if err := decodeSide(r.Object, &source); err != nil || !tenancy.IsAnnotatedPublished(&source) {
		return err
	}
	hard, err := v1alpha1.ParseHard(source.Annotations)
	if err != nil {
		return refusal.ObjectInvalid.With(err.Error())
	}
	if len(source.Spec.Hard) == 0 {
		return nil
	}
	maps.Copy(hard, source.Spec.Hard)
	encoded, err := json.Marshal(hard)
	if err != nil {
		return err
	}
	source.Annotations[v1alpha1.HardAnnotation] = string(encoded)
	p.add("/metadata/annotations", source.Annotations)
	p.add("/spec/hard", corev1.ResourceList{})
	p.warnings = append(p.warnings, fmt.Sprintf(
		"spec.hard would also limit tenantgate itself, so it was moved into the annotation %s; "+
			"the copies get %s; to remove a limit, edit that annotation", v1alpha1.HardAnnotation, quota.Format(hard)))
	return nil
}
