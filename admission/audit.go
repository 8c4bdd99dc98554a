package admission

import (
	"context"
	"errors"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// Breach is a reason why an existing object would not be admitted today.
type Breach struct {
	// Rule names the guard or the RegoPolicy.
	Rule        string               `json:"rule"`
	Enforcement v1alpha1.Enforcement `json:"enforcement"`
	Message     string               `json:"message"`
}

// Audit judges an existing object as if the user "system:tenantgate:audit" created it. It reserves nothing.
func (a *Admitter) Audit(
	ctx context.Context, resource string, object *unstructured.Unstructured,
) (breaches []Breach, err error) {
	raw, err := object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	kind := object.GroupVersionKind()
	r, err := a.newRequest(ctx, &admissionv1.AdmissionRequest{
		Operation: admissionv1.Create, Namespace: object.GetNamespace(), Name: object.GetName(),
		Object:   runtime.RawExtension{Raw: raw},
		Kind:     metav1.GroupVersionKind(kind),
		Resource: metav1.GroupVersionResource(kind.GroupVersion().WithResource(resource)),
		UserInfo: authenticationv1.UserInfo{Username: "system:tenantgate:audit"}, DryRun: new(true),
	})
	if err != nil {
		return nil, err
	}
	r.auditing = true
	for _, plugin := range plugins {
		if !plugin.audits {
			continue
		}
		err := plugin.guard(r)
		if refused, ok := errors.AsType[*refusal.Refusal](err); ok {
			breaches = append(breaches, Breach{plugin.name, v1alpha1.Enforce, refused.Error()})
		} else if err != nil {
			return nil, err
		}
	}
	verdict, err := r.askRego()
	for _, finding := range verdict.Findings {
		if finding.Fault != nil {
			finding.Message = "it failed: " + finding.Fault.Error()
		}
		breaches = append(breaches, Breach{
			finding.Policy.Namespace + "/" + finding.Policy.Name, finding.Policy.Enforcement, finding.Message,
		})
	}
	return breaches, err
}
