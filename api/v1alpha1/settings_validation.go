package v1alpha1

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// maxListEntries bounds each list of settings, because reviews scan them.
const maxListEntries = 200

// Validate returns what is wrong with the TenantClass by itself.
func (c *TenantClass) Validate() field.ErrorList {
	errs := invalid(field.NewPath("metadata", "name"), c.Name, validation.IsDNS1123Subdomain(c.Name))
	errs = append(errs, oneOf(field.NewPath("metadata", "annotations").Key(DefaultClassAnnotation),
		c.Annotations[DefaultClassAnnotation], "true", "false")...)
	errs = append(errs, validateEach(field.NewPath("spec", "allow", "priorityClasses"), c.Spec.Allow.PriorityClasses,
		afterExpansion(isClassPattern))...)
	return append(errs, c.Spec.validate(field.NewPath("spec"))...)
}

func (s *Settings) validate(path *field.Path) field.ErrorList {
	errs := slices.Concat(
		ValidateQuota(path.Child("quota"), s.Quota),
		ValidateDefaultRequests(path.Child("defaultRequests"), s.DefaultRequests),
		s.Nodes.validate(path.Child("nodes")),
		s.Allow.validate(path.Child("allow")),
		oneOf(path.Child("podSecurity"), s.PodSecurity, podSecurityLevels...),
		s.Defaults.validate(path.Child("defaults")),
		s.Metadata.validate(path.Child("metadata")),
		validateObjects(path.Child("objects"), s.Objects),
		validateEach(path.Child("secrets"), s.Secrets, isCopyableSecret),
	)
	if isolation := s.NetworkIsolation; isolation != nil {
		for i, name := range isolation.SystemNamespaces {
			at := path.Child("networkIsolation", "systemNamespaces").Index(i)
			errs = append(errs, invalid(at, name, validation.IsDNS1123Label(name))...)
		}
	}
	notNegative := func(name string, value int32) {
		if value < 0 {
			errs = append(errs, field.Invalid(path.Child(name), value, "cannot be negative"))
		}
	}
	notNegative("writesPerSecond", s.WritesPerSecond)
	notNegative("reviewMillisPerSecond", s.ReviewMillisPerSecond)
	notNegative("regoMillisPerSecond", s.RegoMillisPerSecond)
	return errs
}

func (n *Nodes) validate(path *field.Path) field.ErrorList {
	errs := metavalidation.ValidateLabels(n.Selector, path.Child("selector"))
	for i, key := range n.AllowedKeys {
		errs = append(errs, metavalidation.ValidateLabelName(key, path.Child("allowedKeys").Index(i))...)
	}
	for i, toleration := range n.Tolerations {
		errs = append(errs, validateToleration(path.Child("tolerations").Index(i), toleration)...)
	}
	return errs
}

// validateToleration repeats the API server's checks, which would otherwise fail every pod of the tenant.
func validateToleration(path *field.Path, t corev1.Toleration) field.ErrorList {
	errs := slices.Concat(
		oneOf(path.Child("operator"), t.Operator, corev1.TolerationOpEqual, corev1.TolerationOpExists),
		oneOf(path.Child("effect"), t.Effect,
			corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute),
		invalid(path.Child("value"), t.Value, validation.IsValidLabelValue(t.Value)),
	)
	if t.Key != "" || t.Operator != corev1.TolerationOpExists {
		errs = append(errs, metavalidation.ValidateLabelName(t.Key, path.Child("key"))...)
	}
	if t.Operator == corev1.TolerationOpExists && t.Value != "" {
		errs = append(errs, field.Forbidden(path.Child("value"), "the operator Exists takes no value"))
	}
	if t.TolerationSeconds != nil && t.Effect != corev1.TaintEffectNoExecute {
		errs = append(errs, field.Forbidden(path.Child("tolerationSeconds"), "only the effect NoExecute takes it"))
	}
	return errs
}

func (d *Defaults) validate(path *field.Path) field.ErrorList {
	if d == nil {
		return nil
	}
	isName := afterExpansion(validation.IsDNS1123Subdomain)
	errs := slices.Concat(
		validateEach(path.Child("imagePullSecrets"), d.ImagePullSecrets, isName),
		oneOf(path.Child("imagePullPolicy"), d.ImagePullPolicy,
			corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever),
	)
	class := func(key, name string) {
		if name != "" {
			errs = append(errs, invalid(path.Child(key), name, isName(name))...)
		}
	}
	class("storageClass", d.StorageClass)
	class("ingressClass", d.IngressClass)
	class("runtimeClass", d.RuntimeClass)
	class("priorityClass", d.PriorityClass)
	return errs
}

func (m *Metadata) validate(path *field.Path) field.ErrorList {
	if m == nil {
		return nil
	}
	return slices.Concat(m.Namespaces.validate(path.Child("namespaces")), m.Pods.validate(path.Child("pods")),
		m.Services.validate(path.Child("services")))
}

func (m *ObjectMetadata) validate(path *field.Path) field.ErrorList {
	isKeyPattern := func(pattern string) []string {
		return validation.IsQualifiedName(strings.ToLower(strings.ReplaceAll(pattern, "*", "x")))
	}
	return slices.Concat(
		validateKeys(path.Child("labels"), m.Labels, afterExpansion(validation.IsValidLabelValue)),
		validateKeys(path.Child("annotations"), m.Annotations, unknownVariables),
		validateEach(path.Child("protectedLabels"), m.ProtectedLabels, isKeyPattern),
		validateEach(path.Child("protectedAnnotations"), m.ProtectedAnnotations, isKeyPattern),
	)
}

func validateKeys(path *field.Path, keys map[string]string, checkValue check) (errs field.ErrorList) {
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		causes := validation.IsQualifiedName(key)
		prefix, _, _ := strings.Cut(key, "/")
		if prefix == Group || strings.HasSuffix(prefix, "."+Group) || key == corev1.LabelMetadataName ||
			strings.HasPrefix(key, PodSecurityEnforceLabel) {
			causes = []string{"tenantgate or the API server sets this key; for Pod Security, use spec.podSecurity"}
		}
		errs = append(errs, invalid(path.Key(key), key, causes)...)
		errs = append(errs, invalid(path.Key(key), keys[key], checkValue(keys[key]))...)
	}
	return errs
}

func isCopyableSecret(name string) []string {
	switch name {
	case LoginSecret:
		return []string{"this Secret signs login tokens, so whoever has it can sign in as anybody"}
	case CertificateSecret:
		return []string{"this Secret has tenantgate's CA, so whoever has it can pose as the gateway"}
	}
	return validation.IsDNS1123Subdomain(name)
}
