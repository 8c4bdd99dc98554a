package subjectaccessreview

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

var (
	bindings        = schema.GroupResource{Resource: "bindings"}
	configMaps      = schema.GroupResource{Resource: "configmaps"}
	endpoints       = schema.GroupResource{Resource: "endpoints"}
	namespaces      = schema.GroupResource{Resource: "namespaces"}
	nodes           = schema.GroupResource{Resource: "nodes"}
	pods            = schema.GroupResource{Resource: "pods"}
	serviceAccounts = schema.GroupResource{Resource: "serviceaccounts"}

	clusterRoles       = schema.GroupResource{Group: "rbac.authorization.k8s.io", Resource: "clusterroles"}
	daemonSets         = schema.GroupResource{Group: "apps", Resource: "daemonsets"}
	endpointSlices     = schema.GroupResource{Group: "discovery.k8s.io", Resource: "endpointslices"}
	localAccessReviews = schema.GroupResource{Group: "authorization.k8s.io", Resource: "localsubjectaccessreviews"}
	storageCapacities  = schema.GroupResource{Group: "storage.k8s.io", Resource: "csistoragecapacities"}
	tenants            = schema.GroupResource{Group: v1alpha1.Group, Resource: "tenants"}
)

// builtInGroups lists Kubernetes' own API groups, each with its cluster-scoped resources.
var builtInGroups = map[string][]string{
	"": {"componentstatuses", "namespaces", "nodes", "persistentvolumes"},
	"admissionregistration.k8s.io": {
		"mutatingadmissionpolicies", "mutatingadmissionpolicybindings", "mutatingwebhookconfigurations",
		"validatingadmissionpolicies", "validatingadmissionpolicybindings", "validatingwebhookconfigurations",
	},
	"apiextensions.k8s.io":         {"customresourcedefinitions"},
	"apiregistration.k8s.io":       {"apiservices"},
	"apps":                         nil,
	"authentication.k8s.io":        {"selfsubjectreviews", "tokenreviews"},
	"authorization.k8s.io":         {"selfsubjectaccessreviews", "selfsubjectrulesreviews", "subjectaccessreviews"},
	"autoscaling":                  nil,
	"batch":                        nil,
	"certificates.k8s.io":          {"certificatesigningrequests", "clustertrustbundles", "signers"},
	"coordination.k8s.io":          nil,
	"discovery.k8s.io":             nil,
	"events.k8s.io":                nil,
	"flowcontrol.apiserver.k8s.io": {"flowschemas", "prioritylevelconfigurations"},
	"internal.apiserver.k8s.io":    {"storageversions"},
	"networking.k8s.io":            {"ingressclasses", "ipaddresses", "servicecidrs"},
	"node.k8s.io":                  {"runtimeclasses"},
	"policy":                       nil,
	"rbac.authorization.k8s.io":    {"clusterrolebindings", "clusterroles"},
	"resource.k8s.io":              {"deviceclasses", "devicetaintrules", "resourceslices"},
	"scheduling.k8s.io":            {"priorityclasses"},
	"storage.k8s.io":               {"csidrivers", "csinodes", "storageclasses", "volumeattachments", "volumeattributesclasses"},
	"storagemigration.k8s.io":      {"storageversionmigrations"},
}

func isBuiltIn(group string) bool {
	_, ok := builtInGroups[group]
	return ok
}

// isClusterScoped keeps "kubectl auth can-i" truthful. A resource that it
// misses is still safe: the API server answers 404 for it under a namespace.
func isClusterScoped(resource schema.GroupResource) bool {
	if resource.Group == v1alpha1.Group {
		return resource == tenants || resource.Resource == "identityproviders"
	}
	return slices.Contains(builtInGroups[resource.Group], resource.Resource)
}
