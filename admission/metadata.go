package admission

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// objectKeys are an object's labels and annotations.
type objectKeys struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

type withKeys struct {
	Metadata objectKeys `json:"metadata"`
}

// keySettings are the settings of one tenant for the labels and annotations of one object.
type keySettings struct {
	*v1alpha1.ObjectMetadata
	tenant    *tenancy.Tenant
	namespace string
	// optional is set if the object may lack the keys, because it or its pods get them later.
	optional bool
}

func (s keySettings) isEmpty() bool {
	return len(s.Labels)+len(s.Annotations)+len(s.ProtectedLabels)+len(s.ProtectedAnnotations) == 0
}

// metadata enforces spec.metadata on pods, templates and Services. The ownership guard does so for namespaces.
func metadata(r *request) error {
	if r.SubResource != "" || !r.place.IsTenantNamespace() {
		return nil
	}
	settings := r.keySettings()
	// A system component may set a protected key on an existing object, as a network plugin does on a pod.
	if settings.isEmpty() || r.view.Caller.IsSystem() && r.updates() {
		return nil
	}
	if r.resource == services {
		c, err := decode[withKeys](r)
		if err != nil {
			return err
		}
		return settings.judge(&c.old.Metadata, &c.new.Metadata, r.creates())
	}
	c, err := r.readWorkload()
	if err != nil {
		return err
	}
	settings.optional = r.resource != pods
	return settings.judge(c.old.podKeys(r.resource), c.new.podKeys(r.resource), r.creates())
}

func (r *request) keySettings() keySettings {
	settings := keySettings{&r.place.Tenant.Metadata().Pods, r.place.Tenant, r.namespace, false}
	if r.resource == services {
		settings.ObjectMetadata = &r.place.Tenant.Metadata().Services
	}
	return settings
}

func (s keySettings) judge(before, after *objectKeys, isNew bool) error {
	found := append(
		s.faults("label", s.Labels, s.ProtectedLabels, change[map[string]string]{before.Labels, after.Labels}, isNew),
		s.faults("annotation", s.Annotations, s.ProtectedAnnotations,
			change[map[string]string]{before.Annotations, after.Annotations}, isNew)...)
	return found.first()
}

func (s keySettings) faults(
	kind string, fixed map[string]string, protected []string, keys change[map[string]string], isNew bool,
) (found faults) {
	for key, written := range fixed {
		want := s.tenant.Expand(written, s.namespace)
		before, had := keys.old[key]
		after, has := keys.new[key]
		isUnchanged := !isNew && had == has && before == after
		if !isUnchanged && (has && after != want || !has && !s.optional) {
			found.add(refusal.KeyFixed.With(s.tenant.Name, kind, key, want, after))
		}
	}
	if len(protected) == 0 {
		return found
	}
	for _, key := range changedKeys(keys.old, keys.new) {
		if _, isFixed := fixed[key]; !isFixed && isProtectedBy(protected, key) {
			found.add(refusal.KeyProtected.With(s.tenant.Name, kind, key))
		}
	}
	return found
}

// isProtectedBy leaves out the keys that the API server, kubectl and tenantgate's own mutation write.
func isProtectedBy(patterns []string, key string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matchesName(pattern, key) }) &&
		!isOurKey(key) && !slices.Contains([]string{
		corev1.LabelMetadataName, corev1.LastAppliedConfigAnnotation,
		v1alpha1.PodSecurityEnforceLabel, v1alpha1.PodSecurityWarnLabel,
	}, key)
}

// fillMetadata adds the keys of spec.metadata that a pod or a Service leaves out.
func fillMetadata(r *request, p *patch) error {
	if !r.place.IsTenantNamespace() || r.keySettings().isEmpty() {
		return nil
	}
	var object withKeys
	if err := decodeSide(r.Object, &object); err != nil {
		return err
	}
	want := r.place.Tenant.ExpandKeys(r.keySettings().ObjectMetadata, r.namespace)
	p.fill("/metadata/labels", object.Metadata.Labels, want.Labels)
	p.fill("/metadata/annotations", object.Metadata.Annotations, want.Annotations)
	return nil
}
