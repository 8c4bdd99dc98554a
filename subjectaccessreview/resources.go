package subjectaccessreview

import (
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
	roles              = schema.GroupResource{Group: "rbac.authorization.k8s.io", Resource: "roles"}
	roleBindings       = schema.GroupResource{Group: "rbac.authorization.k8s.io", Resource: "rolebindings"}
	daemonSets         = schema.GroupResource{Group: "apps", Resource: "daemonsets"}
	endpointSlices     = schema.GroupResource{Group: "discovery.k8s.io", Resource: "endpointslices"}
	localAccessReviews = schema.GroupResource{Group: "authorization.k8s.io", Resource: "localsubjectaccessreviews"}
	storageCapacities  = schema.GroupResource{Group: "storage.k8s.io", Resource: "csistoragecapacities"}
	regoPolicies       = schema.GroupResource{Group: v1alpha1.Group, Resource: "regopolicies"}
	tenantClasses      = schema.GroupResource{Group: v1alpha1.Group, Resource: "tenantclasses"}
	tenants            = schema.GroupResource{Group: v1alpha1.Group, Resource: "tenants"}

	// extensionGroups have the webhook configurations, the admission policies and the APIServices.
	extensionGroups = []string{"admissionregistration.k8s.io", "apiregistration.k8s.io"}
)
