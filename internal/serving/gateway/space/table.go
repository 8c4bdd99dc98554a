package space

import (
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
)

var (
	namespaces          = schema.GroupResource{Resource: "namespaces"}
	volumes             = schema.GroupResource{Resource: "persistentvolumes"}
	crds                = schema.GroupResource{Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions"}
	clusterRoles        = rbacv1.Resource("clusterroles")
	clusterRoleBindings = rbacv1.Resource("clusterrolebindings")
)

// everyObject says where an object of any resource has names. A subresource has the shape of its resource.
var everyObject = shape{
	"apiVersion":                          apiVersion,
	"metadata":                            all{tenantField, metadata},
	"metadata.annotations.{last applied}": lastApplied,
}

// table says where the objects of a resource have further names. A test compares it with the types of k8s.io/api.
//
// The API groups in Roles, policies and ceilings are not listed. They are stored as written, and the authorizer applies
// them to the tenant's own groups.
var table = map[string]shape{
	"namespaces": {
		"metadata":                      learnNamespace,
		"metadata.name":                 namespace,
		"metadata.labels.{name label}":  namespace,
		"metadata.annotations.{owners}": ownerList,
	},
	"pods":                   {"spec": podSpec},
	"podtemplates":           {"template": podTemplate},
	"replicationcontrollers": workload,
	"daemonsets.apps":        workload,
	"deployments.apps":       workload,
	"replicasets.apps":       workload,
	"statefulsets.apps":      {"spec.template": podTemplate, "spec.volumeClaimTemplates[]": claim},
	"jobs.batch":             workload,
	"cronjobs.batch": {
		"spec.jobTemplate": all{shape{"metadata": metadata}, workload}, "status.active[]": reference,
	},
	"horizontalpodautoscalers.autoscaling": {
		"spec.scaleTargetRef.apiVersion":                 apiVersion,
		"spec.metrics[].object.describedObject":          reference,
		"status.currentMetrics[].object.describedObject": reference,
	},
	"bindings":        {"target": reference},
	"serviceaccounts": {"secrets[]": reference},
	"resourcequotas":  {"spec.hard": quotaKeys, "status.hard": quotaKeys, "status.used": quotaKeys},

	"events":               {"involvedObject": reference, "related": reference},
	"events.events.k8s.io": {"regarding": reference, "related": reference},

	"endpoints": {
		"subsets[].addresses[].targetRef": reference, "subsets[].notReadyAddresses[].targetRef": reference,
	},
	"endpointslices.discovery.k8s.io": {"endpoints[].targetRef": reference},
	"networkpolicies.networking.k8s.io": {
		"spec.ingress[].from[].namespaceSelector": namespaceSelector,
		"spec.egress[].to[].namespaceSelector":    namespaceSelector,
	},
	"ingresses.networking.k8s.io": {
		"spec.defaultBackend.resource.apiGroup": group, "spec.rules[].http.paths[].backend.resource.apiGroup": group,
	},

	"persistentvolumeclaims": {"spec": claimSpec},
	"persistentvolumes": {
		"metadata.name": volume, "spec.claimRef": reference,
		"spec.csi.controllerExpandSecretRef.namespace": namespace, "spec.csi.nodeExpandSecretRef.namespace": namespace,
		"spec.csi.controllerPublishSecretRef.namespace": namespace, "spec.csi.nodeStageSecretRef.namespace": namespace,
		"spec.csi.nodePublishSecretRef.namespace": namespace,
	},
	"resourceclaims.resource.k8s.io":         {"status.reservedFor[].apiGroup": group},
	"resourceclaimtemplates.resource.k8s.io": {"spec.metadata": metadata},
	"workloads.scheduling.k8s.io":            {"spec.controllerRef.apiGroup": group},

	"customresourcedefinitions.apiextensions.k8s.io": {"": crdAliases, "metadata.name": crd, "spec.group": crd},

	"roles.rbac.authorization.k8s.io":        {"rules[]": ruleNames},
	"rolebindings.rbac.authorization.k8s.io": {"subjects[]": subject, "roleRef": roleReference},
	"clusterroles.rbac.authorization.k8s.io": {
		"": plainClusterRole, "kind": clusterKind, "metadata": noNamespace, "rules[]": all{ruleNames, rulePaths},
	},
	"clusterrolebindings.rbac.authorization.k8s.io": {
		"kind": clusterKind, "metadata": noNamespace, "subjects[]": subject, "roleRef": roleReference,
	},

	"selfsubjectreviews.authentication.k8s.io":       {"status.userInfo": userInfo},
	"tokenreviews.authentication.k8s.io":             {"status.user": userInfo},
	"selfsubjectaccessreviews.authorization.k8s.io":  accessReview,
	"subjectaccessreviews.authorization.k8s.io":      accessReview,
	"localsubjectaccessreviews.authorization.k8s.io": accessReview,
	"selfsubjectrulesreviews.authorization.k8s.io": {
		"spec.namespace": namespace, "status.resourceRules[]": all{ruleNames, shape{"apiGroups[]": group}},
	},

	"tenants.tenantgate.io":       {"spec.owners[]": subject, "status.owners[]": subject, "status.members[]": subject},
	"roletemplates.tenantgate.io": {"spec.rules[]": ruleNames, "spec.namespaceSelector": namespaceSelector},
	"accesspolicies.tenantgate.io": {
		"spec.rules[].namespace": namespace, "spec.rules[].user": text(account), "spec.rules[].group": text(account),
	},
	"regopolicies.tenantgate.io": {
		"spec.match.namespaces[]": namespacePattern, "spec.match.excludedNamespaces[]": namespacePattern,
		"spec.match.namespaceSelector": namespaceSelector,
	},
}

// cells says which columns of a resource's Table have names, besides the object's own name.
var cells = map[string]map[int]text{
	"persistentvolumeclaims":                        {2: volume},
	"persistentvolumes":                             {5: namespacedNames},
	"rolebindings.rbac.authorization.k8s.io":        {1: roleCell, 5: namespacedNames},
	"clusterrolebindings.rbac.authorization.k8s.io": {1: roleCell, 5: namespacedNames},
}

// These shapes are parts of several kinds.
var (
	metadata = shape{
		"namespace": namespace, "ownerReferences[]": all{reference, noClusterRoleAsOwner},
		// With an apiVersion that it does not know, the API server erases the owners of all fields.
		"managedFields[].apiVersion": apiVersion,
	}
	reference = all{referenceName, shape{"apiVersion": apiVersion, "namespace": namespace}}
	subject   = shape{"namespace": namespace, "name": text(account)}
	userInfo  = shape{"username": text(account), "groups[]": text(account)}

	accessReview = shape{
		"spec.user": text(account), "spec.groups[]": text(account), "status.reason": message,
		"spec.resourceAttributes": all{reviewedName, shape{"namespace": namespace, "group": group}},
	}
	namespaceSelector = shape{"matchLabels.{name label}": namespace, "matchExpressions[]": nameRequirement}

	workload    = shape{"spec.template": podTemplate}
	podTemplate = shape{"metadata": metadata, "spec": podSpec}
	podSpec     = shape{
		"affinity.podAffinity": podAffinity, "affinity.podAntiAffinity": podAffinity,
		"volumes[].ephemeral.volumeClaimTemplate": claim,
	}
	podAffinity = shape{
		"requiredDuringSchedulingIgnoredDuringExecution[]":                  affinityTerm,
		"preferredDuringSchedulingIgnoredDuringExecution[].podAffinityTerm": affinityTerm,
	}
	affinityTerm = shape{"namespaces[]": namespace, "namespaceSelector": namespaceSelector}

	claim     = shape{"metadata": metadata, "spec": claimSpec}
	claimSpec = shape{
		"volumeName": volume, "dataSource.apiGroup": group,
		"dataSourceRef.apiGroup": group, "dataSourceRef.namespace": namespace,
	}
)

// These rules translate one string.
var (
	namespace        = mapped(namespaceNames)
	namespacePattern = mapped(namespacePatterns)
	group            = mapped(groupNames)
	crd              = mapped(crdNames)
	volume           = mapped(volumeNames)
	role             = mapped(roleNames)

	apiVersion text = func(d direction, value string) string {
		if apiGroup, version, hasGroup := strings.Cut(value, "/"); hasGroup {
			return group(d, apiGroup) + "/" + version
		}
		return value
	}
)

func mapped(m *mapping) text {
	return func(d direction, value string) string {
		if d.way == inward {
			return d.toReal(m, value)
		}
		return d.toOwn(m, value)
	}
}

// account translates system:serviceaccount:<namespace>:<name> and system:serviceaccounts:<namespace>.
func account(d direction, value string) string {
	for _, prefix := range []string{
		serviceaccount.ServiceAccountUsernamePrefix, serviceaccount.ServiceAccountGroupPrefix,
	} {
		if rest, isAccount := strings.CutPrefix(value, prefix); isAccount {
			in, _, _ := strings.Cut(rest, ":")
			return prefix + namespace(d, in) + rest[len(in):]
		}
	}
	return value
}

// namespacedNames translates a cell such as "web/a, data/b".
func namespacedNames(d direction, value string) string {
	names := strings.Split(value, ", ")
	for i, one := range names {
		if in, rest, isNamespaced := strings.Cut(one, "/"); isNamespaced {
			names[i] = namespace(d, in) + "/" + rest
		}
	}
	return strings.Join(names, ", ")
}
