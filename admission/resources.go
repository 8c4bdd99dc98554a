package admission

import (
	"slices"

	lifecyclev1alpha1 "k8s.io/api/lifecycle/v1alpha1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

var (
	namespaces        = schema.GroupResource{Resource: "namespaces"}
	services          = schema.GroupResource{Resource: "services"}
	secrets           = schema.GroupResource{Resource: "secrets"}
	configMaps        = schema.GroupResource{Resource: "configmaps"}
	ingresses         = schema.GroupResource{Group: "networking.k8s.io", Resource: "ingresses"}
	gateways          = schema.GroupResource{Group: "gateway.networking.k8s.io", Resource: "gateways"}
	crds              = schema.GroupResource{Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions"}
	persistentVolumes = schema.GroupResource{Resource: "persistentvolumes"}
	resourceQuotas    = schema.GroupResource{Resource: "resourcequotas"}
	claims            = schema.GroupResource{Resource: "persistentvolumeclaims"}
	deviceClaims      = schema.ParseGroupResource(quota.DeviceClaims)
	deviceTemplates   = schema.GroupResource{Group: deviceClaims.Group, Resource: "resourceclaimtemplates"}
	tenants           = schema.GroupResource{Group: v1alpha1.Group, Resource: "tenants"}
	tenantClasses     = schema.GroupResource{Group: v1alpha1.Group, Resource: "tenantclasses"}
	identityProviders = schema.GroupResource{Group: v1alpha1.Group, Resource: "identityproviders"}
	accessPolicies    = schema.GroupResource{Group: v1alpha1.Group, Resource: "accesspolicies"}
	regoPolicies      = schema.GroupResource{Group: v1alpha1.Group, Resource: "regopolicies"}
	roleTemplates     = schema.GroupResource{Group: v1alpha1.Group, Resource: "roletemplates"}
	roles             = schema.GroupResource{Group: rbacv1.GroupName, Resource: "roles"}
	roleBindings      = schema.GroupResource{Group: rbacv1.GroupName, Resource: "rolebindings"}
	endpoints         = schema.GroupResource{Resource: "endpoints"}
	endpointSlices    = schema.GroupResource{Group: "discovery.k8s.io", Resource: "endpointslices"}

	lifecycleGroup  = schema.GroupResource{Group: lifecyclev1alpha1.GroupName, Resource: "*"}
	schedulingGroup = schema.GroupResource{Group: schedulingv1.GroupName, Resource: "*"}

	pods       = schema.GroupResource{Resource: "pods"}
	daemonSets = schema.GroupResource{Group: "apps", Resource: "daemonsets"}
	cronJobs   = schema.GroupResource{Group: "batch", Resource: "cronjobs"}

	workloads = []schema.GroupResource{
		pods, daemonSets, cronJobs,
		{Resource: "replicationcontrollers"},
		{Group: "apps", Resource: "deployments"},
		{Group: "apps", Resource: "replicasets"},
		{Group: "apps", Resource: "statefulsets"},
		{Group: "batch", Resource: "jobs"},
	}
)

func workloadsAnd(other schema.GroupResource) []schema.GroupResource {
	return append(slices.Clone(workloads), other)
}
