package views

import (
	"maps"
	"slices"
	"strings"

	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Group returns the views' entry in the legacy discovery document.
func Group() metav1.APIGroup {
	version := metav1.GroupVersionForDiscovery{GroupVersion: groupVersion.String(), Version: groupVersion.Version}
	return metav1.APIGroup{
		Name: groupVersion.Group, Versions: []metav1.GroupVersionForDiscovery{version}, PreferredVersion: version,
	}
}

func resourceList(isWritable bool) metav1.APIResourceList {
	verbs := []string{"get", "list", "watch"}
	if isWritable {
		verbs = append(verbs, "create", "update", "patch", "delete")
	}
	list := metav1.APIResourceList{TypeMeta: metaType("APIResourceList"), GroupVersion: groupVersion.String()}
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		list.APIResources = append(list.APIResources, metav1.APIResource{
			Name: name, SingularName: strings.ToLower(kinds[name]), Kind: kinds[name],
			Verbs: verbs,
		})
	}
	return list
}

// AggregatedGroup returns the views' entry in the gateway's aggregated discovery document.
func AggregatedGroup() apidiscoveryv2.APIGroupDiscovery {
	version := apidiscoveryv2.APIVersionDiscovery{
		Version: groupVersion.Version, Freshness: apidiscoveryv2.DiscoveryFreshnessCurrent,
	}
	for _, resource := range resourceList(true).APIResources {
		version.Resources = append(version.Resources, apidiscoveryv2.APIResourceDiscovery{
			Resource: resource.Name, SingularResource: resource.SingularName, Verbs: resource.Verbs,
			Scope:        apidiscoveryv2.ScopeCluster,
			ResponseKind: new(metav1.GroupVersionKind(groupVersion.WithKind(resource.Kind))),
		})
	}
	return apidiscoveryv2.APIGroupDiscovery{
		ObjectMeta: metav1.ObjectMeta{
			Name: groupVersion.Group,
		},
		Versions: []apidiscoveryv2.APIVersionDiscovery{version},
	}
}
