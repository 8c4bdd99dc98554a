package admission

import (
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	lifecyclev1alpha1 "k8s.io/api/lifecycle/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func (r *request) evicts() bool { return r.resource == pods && r.SubResource == "eviction" }

// becomeDeletion turns an eviction into the deletion that it causes, which the API server never asks about.
// It reports false if there is no such pod.
func (r *request) becomeDeletion() (exists bool, _ error) {
	lookup := tenancy.Lookup{Namespace: r.namespace, Payer: r.view.Caller.Tenant.Name}
	found, err := r.source.LookUpObjects(r.ctx, lookup, pods, r.Name)
	if err != nil || len(found) == 0 {
		return false, err
	}
	deletion := *r.AdmissionRequest
	deletion.Operation, deletion.SubResource, deletion.RequestSubResource = admissionv1.Delete, "", ""
	deletion.Kind = metav1.GroupVersionKind{Version: "v1", Kind: "Pod"}
	deletion.RequestKind = &deletion.Kind
	deletion.Object, deletion.OldObject = runtime.RawExtension{}, runtime.RawExtension{Raw: found[len(found)-1]}
	r.AdmissionRequest = &deletion
	return true, nil
}

// evictionRequests refuses a tenant's request to evict a managed pod. A system controller would carry it out, and
// admission lets system callers delete anything.
func evictionRequests(r *request) error {
	if r.view.Caller.IsSystem() {
		return nil
	}
	c, err := decode[lifecyclev1alpha1.EvictionRequest](r) // an Eviction has the same target
	if err != nil {
		return err
	}
	target := c.new.Spec.Target.Pod
	if target == nil || target.Name == "" {
		return refusal.EvictionWithoutPod.With()
	}
	found, err := r.source.LookUpObjects(r.ctx,
		tenancy.Lookup{Namespace: r.namespace, Payer: r.view.Caller.Tenant.Name}, pods, target.Name)
	if slices.ContainsFunc(found, func(pod []byte) bool { return isManaged(runtime.RawExtension{Raw: pod}) }) {
		return refusal.EvictionOfManagedPod.With(target.Name)
	}
	return err
}
