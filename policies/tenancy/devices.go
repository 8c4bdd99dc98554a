package tenancy

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
)

// DeviceClassKind is the kind to give to FaultOf. While that kind cannot be read, SameDevices may be incomplete.
const DeviceClassKind = "DeviceClass"

// setDeviceClass records the quota names of the extended resources that a class's devices serve.
func (s *Snapshot) setDeviceClass(definitions ...*resourcev1.DeviceClass) {
	names := []corev1.ResourceName{} // not nil, which would mean that there is no such class
	for _, class := range definitions {
		if extended := class.Spec.ExtendedResourceName; extended != nil {
			names = append(names, corev1.ResourceName(corev1.DefaultResourceRequestsPrefix+*extended))
		}
	}
	s.deviceClasses = s.deviceClasses.With(definitions[0].Name, slices.Compact(names))
}

// HasDeviceClass reports whether a DeviceClass of that name exists.
func (s *Snapshot) HasDeviceClass(name string) bool { return s.deviceClasses.Get(name) != nil }

// SameDevices returns the other quota names under which the devices of a quota name can be asked for.
// A pod can ask for a class's devices with a ResourceClaim, or with one of two extended resources.
func (s *Snapshot) SameDevices(name corev1.ResourceName) (same []corev1.ResourceName) {
	claimed := func(class string) corev1.ResourceName {
		return corev1.ResourceName(class + corev1.ResourceClaimsPerClass)
	}
	implicit := func(class string) corev1.ResourceName {
		return corev1.ResourceName(corev1.ResourceImplicitExtendedClaimsPerClass + class)
	}
	if class, ok := strings.CutSuffix(string(name), corev1.ResourceClaimsPerClass); ok {
		return append(slices.Clone(s.deviceClasses.Get(class)), implicit(class))
	}
	if class, ok := strings.CutPrefix(string(name), corev1.ResourceImplicitExtendedClaimsPerClass); ok {
		return append(slices.Clone(s.deviceClasses.Get(class)), claimed(class))
	}
	if !strings.HasPrefix(string(name), corev1.DefaultResourceRequestsPrefix) || !strings.Contains(string(name), "/") {
		return nil
	}
	for class, extended := range s.deviceClasses.All() {
		if slices.Contains(extended, name) {
			same = append(same, claimed(class), implicit(class))
		}
	}
	return same
}

// DeviceClassesServing returns the classes from which a pod gets devices if it asks for an extended resource.
func (s *Snapshot) DeviceClassesServing(resource corev1.ResourceName) (classes []string) {
	if class, ok := strings.CutPrefix(string(resource), resourcev1.ResourceDeviceClassPrefix); ok {
		return []string{class}
	}
	for class, extended := range s.deviceClasses.All() {
		if slices.Contains(extended, corev1.DefaultResourceRequestsPrefix+resource) {
			classes = append(classes, class)
		}
	}
	return classes
}
