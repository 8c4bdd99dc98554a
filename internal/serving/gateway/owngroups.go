package gateway

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// This file shows a tenant's own API groups in discovery and OpenAPI under the names that the tenant gave them.

func (r *request) translatesGroup(group string) bool {
	return r.out.names != nil && tenantOfGroup(group) == r.out.names.Tenant
}

// leavesOutOfIndex also leaves out a group of the cluster's if the tenant has one of that name.
func (r *request) leavesOutOfIndex(group string) bool {
	return r.hides(group) || r.out.names != nil && r.out.names.HasOwnGroup(group)
}

// rankOf puts the tenant's groups before the cluster's other CRDs. kubectl takes the first group that has a resource.
func (r *request) rankOf(group string) int {
	switch {
	case r.out.names == nil || tenancy.IsBuiltIn(group):
		return 0
	case r.translatesGroup(group):
		return 1
	}
	return 2
}

// serveOwnGroup serves the discovery and the OpenAPI document of one of those groups.
func (g *Gateway) serveOwnGroup(r *request) error {
	group := groupInPath(r.in.URL.Path)
	if !r.translatesGroup(group) || r.attributes.ResourceRequest || r.in.Method != http.MethodGet {
		return errNotMine
	}
	return g.serveEdited(r, runtime.ContentTypeJSON, func(document []byte) ([]byte, error) {
		if strings.HasPrefix(r.in.URL.Path, "/openapi/") {
			return document, nil
		}
		var list metav1.APIResourceList
		if err := json.Unmarshal(document, &list); err != nil || list.Kind != "APIResourceList" {
			return document, err
		}
		for i := range list.APIResources {
			resource := &list.APIResources[i]
			resource.ShortNames, resource.Categories = r.view.Aliases(
				schema.GroupResource{Group: group, Resource: resource.Name})
		}
		return json.Marshal(&list)
	})
}

func (r *request) addAliasesToGroup(group *apidiscoveryv2.APIGroupDiscovery) {
	if !r.translatesGroup(group.Name) {
		return
	}
	for version := range slices.Values(group.Versions) {
		for i := range version.Resources {
			resource := &version.Resources[i]
			resource.ShortNames, resource.Categories = r.view.Aliases(
				schema.GroupResource{Group: group.Name, Resource: resource.Resource})
		}
	}
}

// withOwnGroups removes the tenant's suffix from a whole document. Only the tenant's own groups have that suffix, and
// OpenAPI repeats them in paths, references and extensions.
func (r *request) withOwnGroups(document []byte) []byte {
	if r.out.names == nil || !bytes.HasPrefix(document, []byte("{")) {
		return document
	}
	document = bytes.ReplaceAll(document, []byte(tenantDefinitionPrefix+r.out.names.Tenant+"."), nil)
	return bytes.ReplaceAll(document, []byte(v1alpha1.Qualify("", r.out.names.Tenant)), nil)
}
