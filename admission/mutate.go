package admission

import (
	"context"
	"encoding/json"
	"maps"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// Mutate fills in what is absent. It also moves the limits of a published ResourceQuota, and drops a pod's request
// for no devices. Judging the result is left to Validate. Its results are as Validate's.
func (a *Admitter) Mutate(
	ctx context.Context, review *admissionv1.AdmissionRequest,
) (*admissionv1.AdmissionResponse, error) {
	var fills patch
	r, err := a.newRequest(ctx, review)
	switch {
	case err != nil || r.SubResource != "":
	case r.resource == namespaces && (r.creates() || r.updates()):
		err = fillNamespace(r, &fills)
	case r.resource == pods && r.creates() && r.place.IsTenantNamespace():
		err = fillPod(r, &fills)
	case r.resource == tenants && r.creates():
		err = fillTenant(r, &fills)
	case r.resource == resourceQuotas && r.namespace == v1alpha1.SystemHome && !r.deletes():
		err = liftPublishedQuota(r, &fills)
	}
	if r != nil {
		r.view.Record(ctx, r.place)
	}
	if err != nil || len(fills.operations) == 0 {
		return respond(review, err)
	}
	encoded, err := json.Marshal(fills.operations)
	if err != nil {
		return respond(review, err)
	}
	return &admissionv1.AdmissionResponse{
		UID: review.UID, Allowed: true, Patch: encoded, PatchType: new(admissionv1.PatchTypeJSONPatch),
		Warnings: fills.warnings,
	}, nil
}

// patch is a JSON patch, with what the caller should hear about it.
type patch struct {
	operations []operation
	warnings   []string
}

type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

func (p *patch) add(path string, value any) {
	p.operations = append(p.operations, operation{"add", path, value})
}

func (p *patch) remove(paths ...string) {
	for _, path := range paths {
		p.operations = append(p.operations, operation{Op: "remove", Path: path})
	}
}

// fill adds the defaults that a map lacks, and returns their keys. It writes
// the whole map, which works whether or not the object has one.
func (p *patch) fill(path string, present, defaults map[string]string) []string {
	merged := map[string]string{}
	maps.Copy(merged, defaults)
	maps.Copy(merged, present)
	added := changedKeys(present, merged)
	if len(added) > 0 {
		p.add(path, merged)
	}
	return added
}
