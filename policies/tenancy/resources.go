package tenancy

import (
	"iter"
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// builtInGroups lists Kubernetes' own API groups and ours, each with its cluster-scoped resources.
var builtInGroups = map[string][]string{
	"": {"componentstatuses", "namespaces", "nodes", "persistentvolumes"},
	"admissionregistration.k8s.io": {
		"mutatingadmissionpolicies", "mutatingadmissionpolicybindings", "mutatingwebhookconfigurations",
		"validatingadmissionpolicies", "validatingadmissionpolicybindings", "validatingwebhookconfigurations",
	},
	"apiextensions.k8s.io":         {"customresourcedefinitions"},
	"apiregistration.k8s.io":       {"apiservices"},
	v1alpha1.Group:                 ourClusterScoped,
	v1alpha1.ViewsGroup:            {"organizations", "projects"},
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
	"lifecycle.k8s.io":             nil,
	"networking.k8s.io":            {"ingressclasses", "ipaddresses", "servicecidrs"},
	"node.k8s.io":                  {"runtimeclasses"},
	"policy":                       nil,
	"rbac.authorization.k8s.io":    {"clusterrolebindings", "clusterroles"},
	"resource.k8s.io": {
		"deviceclasses", "devicetaintrules", "resourcepoolstatusrequests", "resourceslices",
	},
	"scheduling.k8s.io": {"priorityclasses"},
	"storage.k8s.io": {
		"csidrivers", "csinodes", "storageclasses", "volumeattachments", "volumeattributesclasses",
	},
	"storagemigration.k8s.io": {"storageversionmigrations"},
}

var ourClusterScoped, ourNamespacedKinds = func() (clusterScoped []string, namespaced map[reflect.Type]bool) {
	namespaced = map[reflect.Type]bool{}
	for _, resource := range v1alpha1.Resources() {
		namespaced[reflect.TypeOf(resource.New())] = resource.Namespaced
		if !resource.Namespaced {
			clusterScoped = append(clusterScoped, resource.Name)
		}
	}
	return clusterScoped, namespaced
}()

type customResource struct{ clusterScoped, published, cloudUnchecked bool }

func newCustomResource(crd *apiextensionsv1.CustomResourceDefinition) *customResource {
	return &customResource{
		crd.Spec.Scope == apiextensionsv1.ClusterScoped, IsAnnotatedPublished(crd),
		crd.Annotations[v1alpha1.CloudIdentityAnnotation] == "unchecked",
	}
}

// brokenCustomResource is not published. If a definition is cluster-scoped it stays so, because otherwise a grant in
// any namespace would cover it.
func brokenCustomResource(definitions ...*apiextensionsv1.CustomResourceDefinition) *customResource {
	return &customResource{
		clusterScoped: slices.ContainsFunc(definitions, func(crd *apiextensionsv1.CustomResourceDefinition) bool {
			return newCustomResource(crd).clusterScoped
		}),
	}
}

// IsBuiltIn reports whether an API group is Kubernetes' own or ours.
func IsBuiltIn(group string) bool {
	_, ok := builtInGroups[group]
	return ok
}

// IsCustom reports whether a CRD defines the resource.
func (s *Snapshot) IsCustom(resource schema.GroupResource) bool {
	return s.crds.Get(resource.String()) != nil
}

// CustomResources yields the resource of each CRD, in no fixed order.
func (s *Snapshot) CustomResources() iter.Seq[schema.GroupResource] {
	return func(yield func(schema.GroupResource) bool) {
		for name := range s.crds.All() {
			if !yield(schema.ParseGroupResource(name)) {
				return
			}
		}
	}
}

// IsClusterScoped is false for a resource that it does not know, such as an aggregated API's.
func (s *Snapshot) IsClusterScoped(resource schema.GroupResource) bool {
	if scoped, builtIn := builtInGroups[resource.Group]; builtIn {
		return slices.Contains(scoped, resource.Resource)
	}
	crd := s.crds.Get(resource.String())
	return crd != nil && crd.clusterScoped
}

// IsPublished reports whether the operator trusts a resource's controller with what tenants write.
func (s *Snapshot) IsPublished(resource schema.GroupResource) bool {
	if IsBuiltIn(resource.Group) || s.options.PublishAll || slices.Contains(s.options.PublishedGroups, resource.Group) {
		return true
	}
	crd := s.crds.Get(resource.String())
	return crd != nil && crd.published
}

// IsCloudUnchecked reports whether a resource's CRD has v1alpha1.CloudIdentityAnnotation.
func (s *Snapshot) IsCloudUnchecked(resource schema.GroupResource) bool {
	crd := s.crds.Get(resource.String())
	return crd != nil && crd.cloudUnchecked
}
