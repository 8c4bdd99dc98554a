package v1alpha1

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// StorageClassInfix joins a storage class to a quota name.
const StorageClassInfix = ".storageclass.storage.k8s.io/"

// unadmitted resources are not sent to admission, because they are written all the time.
var unadmitted = []schema.GroupResource{
	{Resource: "events"}, {Group: "events.k8s.io", Resource: "events"},
	{Group: "coordination.k8s.io", Resource: "leases"},
}

// Unadmitted returns the resources for which ReachesAdmission is false.
func Unadmitted() []schema.GroupResource { return slices.Clone(unadmitted) }

// ReachesAdmission reports whether objects of a resource can be judged and counted.
func ReachesAdmission(resource schema.GroupResource) bool {
	return !slices.Contains(unadmitted, resource)
}

// Any other name without a group, such as "deployments", is a mistake.
var countedInCore = []string{
	"configmaps", "endpoints", "limitranges", "namespaces", "persistentvolumeclaims", "persistentvolumes", "pods",
	"podtemplates", "replicationcontrollers", "resourcequotas", "secrets", "serviceaccounts", "services",
}

// QuotaResource returns the resource whose objects count against a quota name. It returns false for an unknown name.
func QuotaResource(name corev1.ResourceName) (schema.GroupResource, bool) {
	text := string(name)
	if counted, ok := strings.CutPrefix(text, "count/"); ok {
		resource := schema.ParseGroupResource(counted)
		return resource, ReachesAdmission(resource) &&
			(slices.Contains(countedInCore, counted) ||
				resource.Group != "" && len(validation.IsDNS1123Subdomain(counted)) == 0)
	}
	if weighed, ok := strings.CutPrefix(text, BytesPrefix); ok {
		resource := schema.ParseGroupResource(weighed)
		return resource, IsPolicyResource(resource)
	}
	if _, rest, ofClass := strings.Cut(text, StorageClassInfix); ofClass {
		return schema.GroupResource{Resource: "persistentvolumeclaims"}, rest == "requests.storage" ||
			rest == "persistentvolumeclaims"
	}
	if class, ofClass := strings.CutSuffix(text, corev1.ResourceClaimsPerClass); ofClass {
		return schema.GroupResource{
			Group: "resource.k8s.io", Resource: "resourceclaims",
		}, len(validation.IsDNS1123Subdomain(class)) == 0
	}
	switch text {
	case "configmaps", "persistentvolumeclaims", "pods", "replicationcontrollers", "resourcequotas", "secrets",
		"services":
		return schema.GroupResource{Resource: text}, true
	case "services.loadbalancers", "services.nodeports":
		return schema.GroupResource{Resource: "services"}, true
	case "requests.storage":
		return schema.GroupResource{Resource: "persistentvolumeclaims"}, true
	}
	requested, isRequest := strings.CutPrefix(text, "requests.")
	isExtended := isRequest && strings.Contains(requested, "/") && len(validation.IsQualifiedName(requested)) == 0
	return schema.GroupResource{Resource: "pods"}, isExtended ||
		strings.HasPrefix(requested, corev1.ResourceHugePagesPrefix) ||
		isCompute(requested) || isCompute(strings.TrimPrefix(text, "limits."))
}

func isCompute(name string) bool {
	return name == "cpu" || name == "memory" || name == "ephemeral-storage"
}

// ValidateQuota refuses a name that would limit nothing.
func ValidateQuota(path *field.Path, quota corev1.ResourceList) field.ErrorList {
	return validateAmounts(path, quota, "must be a name of ResourceQuota's, such as requests.cpu, "+
		"pods or count/jobs.batch; leases and events cannot be counted",
		func(name corev1.ResourceName) bool { _, ok := QuotaResource(name); return ok })
}

// ParseHard reads HardAnnotation. Without one, the list is empty.
func ParseHard(annotations map[string]string) (corev1.ResourceList, error) {
	var hard corev1.ResourceList
	if written, ok := annotations[HardAnnotation]; ok && json.Unmarshal([]byte(written), &hard) != nil {
		return nil, fmt.Errorf(`the annotation %s must be JSON such as {"pods":"10"}`, HardAnnotation)
	}
	if hard == nil {
		hard = corev1.ResourceList{}
	}
	return hard, nil
}

// ValidateDefaultRequests accepts only resources that a container can request without also setting a limit.
func ValidateDefaultRequests(path *field.Path, requests corev1.ResourceList) field.ErrorList {
	return validateAmounts(path, requests, "must be cpu, memory or ephemeral-storage",
		func(name corev1.ResourceName) bool { return isCompute(string(name)) })
}

func validateAmounts(path *field.Path, amounts corev1.ResourceList, hint string, known func(
	corev1.ResourceName,
) bool) (errs field.ErrorList) {
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		if amount := amounts[name]; !known(name) {
			errs = append(errs, field.Invalid(path.Key(string(name)), name, hint))
		} else if amount.Sign() < 0 {
			errs = append(errs, field.Invalid(path.Key(string(name)), amount.String(), "cannot be negative"))
		}
	}
	return errs
}
