package admission

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// Mutate fills in what is absent and changes nothing that is present. Judging
// the result is left to Validate. Its results are as Validate's.
func (a *Admitter) Mutate(ctx context.Context, review *admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error) {
	var fills patch
	r, err := a.newRequest(ctx, review)
	switch {
	case err != nil || r.SubResource != "":
	case r.resource == namespaces && (r.creates() || r.updates()):
		err = fillNamespace(r, &fills)
	case r.resource == pods && r.creates() && r.place.IsTenants():
		err = fillPod(r, &fills)
	case r.resource == tenants && r.creates():
		err = fillTenant(r, &fills)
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
		UID: review.UID, Allowed: true, Patch: encoded, PatchType: new(admissionv1.PatchTypeJSONPatch), Warnings: fills.warnings,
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
	Value any    `json:"value"`
}

func (p *patch) add(path string, value any) {
	p.operations = append(p.operations, operation{"add", path, value})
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

func fillNamespace(r *request, p *patch) error {
	c, err := decode[corev1.Namespace](r)
	if err != nil {
		return err
	}
	var defaults metav1.ObjectMeta
	if r.creates() {
		if defaults, err = newNamespaceKeys(r, &c.new); err != nil {
			return err
		}
	} else {
		defaults = keptKeys(r, c)
	}
	added := append(p.fill("/metadata/labels", c.new.Labels, defaults.Labels), p.fill("/metadata/annotations", c.new.Annotations, defaults.Annotations)...)
	if r.updates() && len(added) > 0 {
		warning := fmt.Sprintf("tenantgate kept %q, which this update left out", added)
		if r.view.Caller.IsSystem() {
			warning += fmt.Sprintf("; to remove the label, add the annotation %s=%s", v1alpha1.ConfirmAnnotation, v1alpha1.SystemTenant)
		}
		p.warnings = append(p.warnings, warning)
	}
	return nil
}

func newNamespaceKeys(r *request, namespace *corev1.Namespace) (metav1.ObjectMeta, error) {
	name := namespace.Name
	if name == "" {
		name = namespace.GenerateName + "xxxxx" // the server appends five characters later
	}
	caller, tenant := r.view.Caller, r.view.PrefixHolder(name)
	if caller.IsSystem() || !r.view.IsMember(caller, tenant) {
		return metav1.ObjectMeta{}, nil
	}
	owners, err := json.Marshal([]v1alpha1.Subject{subjectOf(caller, tenant)})
	return metav1.ObjectMeta{
		Labels:      tenant.NamespaceLabels(),
		Annotations: map[string]string{v1alpha1.OwnersAnnotation: string(owners)},
	}, err
}

// subjectOf names the caller in an owner list of the given tenant.
func subjectOf(caller *tenancy.Caller, in *tenancy.Tenant) v1alpha1.Subject {
	subject := v1alpha1.Subject{Kind: v1alpha1.UserKind, Name: caller.User.GetName()}
	if namespace, name, err := serviceaccount.SplitUsername(subject.Name); err == nil {
		subject = v1alpha1.Subject{Kind: v1alpha1.ServiceAccountKind, Namespace: namespace, Name: name}
	}
	if caller.Tenant.Name != in.Name {
		subject.Tenant = caller.Tenant.Name
	}
	return subject
}

// keptKeys lets "kubectl replace" and GitOps tools send a namespace as its
// author wrote it, without the keys that we added.
func keptKeys(r *request, c *change[corev1.Namespace]) metav1.ObjectMeta {
	tenant, labelled := c.old.Labels[v1alpha1.TenantKey]
	switch {
	case !labelled:
		return metav1.ObjectMeta{}
	case r.view.Caller.IsSystem():
		// An operator may remove any other key, and this one once confirmed.
		if c.new.Annotations[v1alpha1.ConfirmAnnotation] == v1alpha1.SystemTenant {
			return metav1.ObjectMeta{}
		}
		return metav1.ObjectMeta{Labels: map[string]string{v1alpha1.TenantKey: tenant}}
	}
	kept := metav1.ObjectMeta{Labels: maps.Clone(c.old.Labels), Annotations: maps.Clone(c.old.Annotations)}
	maps.DeleteFunc(kept.Labels, func(key, _ string) bool {
		return !r.options.protectsLabel(key) && !r.view.IsSystemSelector(key) && key != v1alpha1.PodSecurityEnforceLabel && key != v1alpha1.PodSecurityWarnLabel
	})
	maps.DeleteFunc(kept.Annotations, func(key, _ string) bool { return !isProtectedAnnotation(key) })
	return kept
}
