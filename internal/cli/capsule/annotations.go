package capsule

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

const cordonKey = group + "/cordon"

// tenantMetadata reads the labels and annotations that are settings, and keeps the others on the new Tenant.
func (c *conversion) tenantMetadata() {
	for _, key := range sortedKeys(c.Labels) {
		path := field.NewPath("metadata", "labels").Key(key)
		switch {
		case key == cordonKey && c.Labels[key] == "enabled":
			c.Spec.Cordoned = true
		case inDomain(key, v1alpha1.Group):
			c.report(Dropped, path, "the key is tenantgate's")
		default:
			c.tenant.Labels[key] = c.Labels[key]
		}
	}
	for _, key := range sortedKeys(c.Annotations) {
		path, value := field.NewPath("metadata", "annotations").Key(key), c.Annotations[key]
		domain, name, _ := strings.Cut(key, "/")
		switch {
		case key == corev1.LastAppliedConfigAnnotation, domain == "used.resources."+group:
			// These record state, like the status.
		case domain == "quota.resources."+group:
			c.countLimit(path, name, value)
		case inDomain(key, group):
			c.settingAnnotation(path, key, value)
		case inDomain(key, v1alpha1.Group):
			c.report(Dropped, path, "the key is tenantgate's")
		default:
			c.tenant.Annotations[key] = value
		}
	}
	if slices.ContainsFunc(c.Finalizers, func(name string) bool { return !isCapsulesKey(name) }) {
		c.report(Dropped, field.NewPath("metadata", "finalizers"), "they belong to the old object")
	}
	if len(c.OwnerReferences) > 0 {
		c.report(Dropped, field.NewPath("metadata", "ownerReferences"), "they belong to the old object")
	}
	if c.DeletionTimestamp != nil {
		c.report(Looser, field.NewPath("metadata", "deletionTimestamp"), "the Tenant is being deleted")
	}
}

func inDomain(key, domain string) bool {
	prefix, _, hasPrefix := strings.Cut(key, "/")
	return hasPrefix && (prefix == domain || strings.HasSuffix(prefix, "."+domain))
}

func isCapsulesKey(key string) bool {
	return inDomain(key, group) || inDomain(key, "projectcapsule.dev")
}

// countLimit reads a limit on "<resource>.<group>_<version>".
func (c *conversion) countLimit(path *field.Path, name, value string) {
	limit, err := strconv.ParseInt(value, 10, 64)
	if err != nil {
		c.fail(path, "must be a whole number")
		return
	}
	counted, _, _ := strings.Cut(name, "_")
	c.limit(path, corev1.ResourceName("count/"+strings.TrimSuffix(counted, ".")),
		*resource.NewQuantity(limit, resource.DecimalSI))
}

// settingAnnotation reads one of the annotations with which v1beta1 stands in for a field of v1beta2.
func (c *conversion) settingAnnotation(path *field.Path, key, value string) {
	namespaces := &c.metadata.Namespaces
	var apply func()
	switch domain, name, _ := strings.Cut(key, "/"); {
	case domain == "clusterrolenames."+group:
		apply = func() { c.ownerRoles(path, name, value) }
	case domain != group:
	case name == "cordon":
		apply = func() { c.Spec.Cordoned = c.parseBool(path, value) || c.Spec.Cordoned }
	case name == "protected":
		apply = func() { c.Spec.PreventDeletion = true }
	case name == "deny-wildcard":
		apply = func() { c.Spec.IngressOptions.AllowWildcardHostnames = !c.parseBool(path, value) }
	case name == "forbidden-namespace-labels":
		apply = func() { c.protectKeys(path, &namespaces.ProtectedLabels, splitList(value)) }
	case name == "forbidden-namespace-labels-regexp":
		apply = func() { c.protectMatching(path, &namespaces.ProtectedLabels, value) }
	case name == "forbidden-namespace-annotations":
		apply = func() { c.protectKeys(path, &namespaces.ProtectedAnnotations, splitList(value)) }
	case name == "forbidden-namespace-annotations-regexp":
		apply = func() { c.protectMatching(path, &namespaces.ProtectedAnnotations, value) }
	}
	switch {
	case apply == nil:
		c.report(Looser, path, "unknown annotation, which may be a limit")
	case c.APIVersion != group+"/v1beta1":
		c.report(Dropped, path, "Capsule reads it only on a Tenant of v1beta1")
	default:
		apply()
	}
}

// ownerRoles finds an owner by its index, or by "<kind>.<name>" with "__AT__" for "@".
func (c *conversion) ownerRoles(path *field.Path, name, roles string) {
	name, found := strings.ReplaceAll(name, "__AT__", "@"), false
	for i, owner := range c.Spec.Owners {
		if name == strconv.Itoa(i) || name == strings.ToLower(owner.Kind+"."+owner.Name) {
			c.Spec.Owners[i].ClusterRoles, found = splitList(roles), true
		}
	}
	if !found {
		c.report(Dropped, path, "it names no owner")
	}
}

func (c *conversion) parseBool(path *field.Path, value string) bool {
	parsed, err := strconv.ParseBool(value)
	if err != nil {
		c.fail(path, "must be true or false")
	}
	return parsed
}

// splitList never returns nil, which would stand for Capsule's default.
func splitList(list string) []string {
	return append([]string{}, strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })...)
}
