package tenancy

import (
	"iter"
	"reflect"
	"slices"
	"strings"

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

type customResource struct {
	clusterScoped, published, cloudUnchecked, established bool
	// shortNames and categories are those in the annotations. inKubectl has the short names in the spec.
	shortNames, categories, inKubectl []string
}

func newCustomResource(crd *apiextensionsv1.CustomResourceDefinition) *customResource {
	listIn := func(annotation string) []string {
		return strings.FieldsFunc(crd.Annotations[annotation], func(r rune) bool { return r == ',' })
	}
	return &customResource{
		clusterScoped: crd.Spec.Scope == apiextensionsv1.ClusterScoped, published: IsAnnotatedPublished(crd),
		cloudUnchecked: crd.Annotations[v1alpha1.CloudIdentityAnnotation] == "unchecked",
		established: slices.ContainsFunc(crd.Status.Conditions,
			func(c apiextensionsv1.CustomResourceDefinitionCondition) bool {
				return c.Type == apiextensionsv1.Established && c.Status == apiextensionsv1.ConditionTrue
			}),
		inKubectl:  crd.Spec.Names.ShortNames,
		shortNames: listIn(v1alpha1.ShortNamesAnnotation), categories: listIn(v1alpha1.CategoriesAnnotation),
	}
}

func (s *Snapshot) setCRD(name string, crd *customResource) {
	s.crds = s.crds.With(name, crd)
	if resource := schema.ParseGroupResource(name); OwnerOf(resource, "") != "" {
		s.ownCRDs = s.ownCRDs.With(OwnerOf(resource, ""), name, resource)
	}
}

func (s *Snapshot) removeCRD(name string) {
	s.crds, s.ownCRDs = s.crds.Without(name), s.ownCRDs.Without(OwnerOf(crds, name), name)
}

var builtInShortNames = strings.Fields("cj cm crd crds cs csr deploy ds ep ev hpa ing ip limits netpol no ns pc pdb " +
	"po pv pvc quota rc rs sa sc sts svc vac")

// IsShortName reports whether kubectl takes a word for one of the cluster's resources, other than one of that plural.
func (s *Snapshot) IsShortName(word, plural string) bool {
	for name, crd := range s.crds.All() {
		if slices.Contains(crd.inKubectl, word) && !strings.HasPrefix(name, plural+".") {
			return true
		}
	}
	return slices.Contains(builtInShortNames, word)
}

// CountCRDs returns how many CRDs the cluster has.
func (s *Snapshot) CountCRDs() int { return s.crds.Len() }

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
