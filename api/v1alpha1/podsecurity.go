package v1alpha1

import "slices"

// PodSecurityLevel is a level of the Pod Security Standards.
//
// +kubebuilder:validation:Enum=privileged;baseline;restricted
type PodSecurityLevel string

// The levels, loosest first.
const (
	Privileged PodSecurityLevel = "privileged"
	Baseline   PodSecurityLevel = "baseline"
	Restricted PodSecurityLevel = "restricted"
)

var podSecurityLevels = []PodSecurityLevel{Privileged, Baseline, Restricted}

// The namespace labels that the API server's Pod Security admission reads.
const (
	PodSecurityEnforceLabel = "pod-security.kubernetes.io/enforce"
	PodSecurityVersionLabel = "pod-security.kubernetes.io/enforce-version"
	PodSecurityWarnLabel    = "pod-security.kubernetes.io/warn"
)

// MetBy reports whether a namespace whose enforce label has this value is at
// least as strict as l. No value means privileged; an unknown one meets nothing.
func (l PodSecurityLevel) MetBy(label string) bool {
	if label == "" {
		return l == Privileged
	}
	return slices.Index(podSecurityLevels, PodSecurityLevel(label)) >= slices.Index(podSecurityLevels, l)
}

// AllowsVersion reports whether a namespace's version label may have this value. An old version of a level lacks the
// newer checks.
func (l PodSecurityLevel) AllowsVersion(label string) bool {
	return label == "" || label == "latest" || l == Privileged
}
