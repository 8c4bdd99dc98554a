package v1alpha1

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The limits on a tenant's Rego.
const (
	// MaxRegoPolicies is for one tenant's home.
	MaxRegoPolicies = 50
	// MaxRegoBytes is for the whole spec of one policy.
	MaxRegoBytes = 64 << 10
)

// Validate returns what is wrong with the RegoPolicy, short of compiling it.
func (p *RegoPolicy) Validate() field.ErrorList {
	spec, path := &p.Spec, field.NewPath("spec")
	if encoded, _ := json.Marshal(spec); p.Namespace != SystemHome && len(encoded) > MaxRegoBytes {
		return field.ErrorList{field.TooLong(path, "", MaxRegoBytes)}
	}
	errs := slices.Concat(
		validateInHome(p.Namespace),
		oneOf(path.Child("target"), spec.Target, AdmissionTarget, AuthorizationTarget),
		oneOf(path.Child("enforcement"), spec.Enforcement, Enforce, Warn, Audit),
		oneOf(path.Child("rule"), spec.Rule, "deny", "violation", "allow"),
		oneOf(path.Child("regoVersion"), spec.RegoVersion, "v0", "v1"),
		spec.Match.validate(path.Child("match"), spec.Target),
	)
	if len(spec.Modules) == 0 {
		errs = append(errs, field.Required(path.Child("modules"), "a module with the rule deny"))
	}
	return errs
}

func (m *RegoMatch) validate(path *field.Path, target RegoTarget) field.ErrorList {
	errs := oneOf(path.Child("scope"), m.Scope, "*", "Cluster", "Namespaced")
	switch {
	case target == AuthorizationTarget && (len(m.Kinds)+len(m.Operations) > 0 || m.LabelSelector != nil):
		errs = append(
			errs, field.Forbidden(path, "authorization sees no object: use verbs, apiGroups and resources, "+
				"not kinds, operations or labelSelector"))
	case target != AuthorizationTarget && len(m.Verbs)+len(m.APIGroups)+len(m.Resources) > 0:
		errs = append(
			errs, field.Forbidden(path,
				"verbs, apiGroups and resources are for the target authorization: use kinds and operations"))
	}
	for i, operation := range m.Operations {
		errs = append(errs, oneOf(path.Child("operations").Index(i), operation, "CREATE", "UPDATE", "DELETE", "*")...)
	}
	for i, entry := range m.Kinds {
		if j := slices.IndexFunc(entry.Kinds, func(kind string) bool {
			return kind == "" || unicode.IsLower(rune(kind[0]))
		}); j >= 0 {
			errs = append(
				errs, field.Invalid(path.Child("kinds").Index(i), entry.Kinds[j], `a kind is written like "Pod"`))
		}
	}
	for _, pattern := range slices.Concat(m.Namespaces, m.ExcludedNamespaces, []string{m.Name}) {
		if strings.Contains(strings.Trim(pattern, "*"), "*") {
			errs = append(errs, field.Invalid(path, pattern, `"*" can only start or end a name`))
		}
	}
	return slices.Concat(errs,
		validateSelector(path.Child("namespaceSelector"), m.NamespaceSelector),
		validateSelector(path.Child("tenantSelector"), m.TenantSelector),
		validateSelector(path.Child("labelSelector"), m.LabelSelector),
	)
}

func validateSelector(path *field.Path, selector *metav1.LabelSelector) field.ErrorList {
	if _, err := metav1.LabelSelectorAsSelector(selector); err != nil {
		return field.ErrorList{field.Invalid(path, field.OmitValueType{}, fmt.Sprintf("%.500v", err))}
	}
	return nil
}

// oneOf also takes the empty value, which stands for a default.
func oneOf[T ~string](path *field.Path, value T, known ...T) field.ErrorList {
	if value == "" || slices.Contains(known, value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(path, value, known)}
}
