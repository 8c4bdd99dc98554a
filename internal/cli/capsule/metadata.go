package capsule

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

func (c *conversion) objectMetadata() {
	path, options := specPath.Child("namespaceOptions"), c.Spec.NamespaceOptions
	c.metadataOptions(path, &c.metadata.Namespaces, options.metadataOptions)
	for i, entry := range options.AdditionalMetadataList {
		if at := path.Child("additionalMetadataList").Index(i); selectsAll(entry.NamespaceSelector) {
			c.setKeys(at, &c.metadata.Namespaces, entry.keys)
		} else {
			c.report(Looser, at, "left out, because settings cannot be for only some of a tenant's namespaces")
		}
	}
	if isSet(options.RequiredMetadata) {
		c.report(Looser, path.Child("requiredMetadata"), needsRego)
	}
	if options.ManagedMetadataOnly {
		c.report(Looser, path.Child("managedMetadataOnly"), "a tenant can add the keys that are not protected")
	}
	c.metadataOptions(specPath.Child("serviceOptions"), &c.metadata.Services, c.Spec.ServiceOptions.metadataOptions)
	c.setKeys(specPath.Child("podOptions", "additionalMetadata"), &c.metadata.Pods,
		c.Spec.PodOptions.AdditionalMetadata)
}

const needsRego = "no setting can express this; write a RegoPolicy"

func selectsAll(selector *metav1.LabelSelector) bool {
	return selector == nil || len(selector.MatchLabels)+len(selector.MatchExpressions) == 0
}

func (c *conversion) metadataOptions(path *field.Path, into *v1alpha1.ObjectMetadata, options metadataOptions) {
	c.setKeys(path.Child("additionalMetadata"), into, options.AdditionalMetadata)
	protect := func(path *field.Path, into *[]string, list denyList) {
		c.protectKeys(path.Child("denied"), into, list.Denied)
		c.protectMatching(path.Child("deniedRegex"), into, list.DeniedRegex)
	}
	protect(path.Child("forbiddenLabels"), &into.ProtectedLabels, options.ForbiddenLabels)
	protect(path.Child("forbiddenAnnotations"), &into.ProtectedAnnotations, options.ForbiddenAnnotations)
}

func (c *conversion) setKeys(path *field.Path, into *v1alpha1.ObjectMetadata, from keys) {
	for _, key := range sortedKeys(from.Labels) {
		c.setLabel(path.Child("labels").Key(key), into, key, from.Labels[key])
	}
	for _, key := range sortedKeys(from.Annotations) {
		c.setAnnotation(path.Child("annotations").Key(key), into, key, from.Annotations[key])
	}
}

func (c *conversion) setLabel(path *field.Path, into *v1alpha1.ObjectMetadata, key, text string) {
	level := v1alpha1.PodSecurityLevel(text)
	switch onNamespaces := into == &c.metadata.Namespaces; {
	case onNamespaces && key == v1alpha1.PodSecurityEnforceLabel && text != "" &&
		faultOf(v1alpha1.Settings{PodSecurity: level}) == "":
		c.settings.PodSecurity = level
	case onNamespaces && key == v1alpha1.PodSecurityVersionLabel:
		if text != "latest" {
			c.report(Stricter, path, "a tenant's namespaces enforce the latest version of their level")
		}
	default:
		value, ok := withVariables(text)
		if one := (map[string]string{key: value}); c.canSet(path, v1alpha1.ObjectMetadata{Labels: one}, ok) {
			into.Labels = labels.Merge(into.Labels, one)
		}
	}
}

func (c *conversion) setAnnotation(path *field.Path, into *v1alpha1.ObjectMetadata, key, text string) {
	value, ok := withVariables(text)
	if one := (map[string]string{key: value}); c.canSet(path, v1alpha1.ObjectMetadata{Annotations: one}, ok) {
		into.Annotations = labels.Merge(into.Annotations, one)
	}
}

// canSet counts a key that is left out as looser, because other programs may take it for a limit.
func (c *conversion) canSet(path *field.Path, one v1alpha1.ObjectMetadata, hasKnownVariables bool) bool {
	fault := metadataFault(one)
	if !hasKnownVariables {
		fault = "a value can only use the names of the tenant and the namespace, and cannot contain $("
	}
	if fault != "" {
		c.report(Looser, path, "left out: %s", fault)
	}
	return fault == ""
}

func metadataFault(one v1alpha1.ObjectMetadata) string {
	return faultOf(v1alpha1.Settings{Metadata: &v1alpha1.Metadata{Namespaces: one}})
}

func (c *conversion) protectKeys(path *field.Path, into *[]string, keys []string) {
	for _, key := range keys {
		if metadataFault(v1alpha1.ObjectMetadata{ProtectedLabels: []string{key}}) != "" {
			c.report(Dropped, path, "%q is not a valid key, so no object can have it", key)
			continue
		}
		if strings.Contains(key, "*") {
			c.report(Stricter, path, `Capsule compares %q as text, but here "*" is a wildcard`, key)
		}
		*into = appendNew(*into, key)
	}
}

func (c *conversion) protectMatching(path *field.Path, into *[]string, expression string) {
	if expression == "" {
		return
	}
	shapes, complete := shapesOf(expression)
	var globs []string
	whole := true
	for _, shape := range shapes {
		glob, exact := wideGlob(shape)
		if metadataFault(v1alpha1.ObjectMetadata{ProtectedLabels: []string{glob}}) != "" {
			complete = false
		} else {
			globs, whole = appendNew(globs, glob), whole && exact
		}
	}
	*into = appendNew(*into, globs...)
	if !complete {
		c.report(Looser, path, "globs cannot express %#q; list the keys that it protects", expression)
	} else if !whole {
		c.report(Stricter, path, "%#q becomes %q, which protects more keys", expression, globs)
	}
}
