package gateway

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/serving/views"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// tenantOfGroup returns "" for a group that belongs to the whole cluster.
func tenantOfGroup(group string) string {
	_, tenant := v1alpha1.Unqualify(group)
	return tenant
}

func isForeignGroup(view tenancy.View, group string) bool {
	tenant := tenantOfGroup(group)
	return tenant != "" && !view.Caller.IsSystem() && !view.IsMember(view.Caller, view.Tenant(tenant))
}

// groupInPath returns the API group that a path of the API or of OpenAPI belongs to, or "".
func groupInPath(path string) string {
	rest, hasGroup := strings.CutPrefix(strings.TrimPrefix(path, "/openapi/v3"), "/apis/")
	if !hasGroup {
		return ""
	}
	group, _, _ := strings.Cut(rest, "/")
	return group
}

// hideForeignGroup gives one answer, whether or not the group exists.
func (g *Gateway) hideForeignGroup(r *request) error {
	if r.hides(groupInPath(r.in.URL.Path)) {
		return genericError(http.StatusNotFound)
	}
	return errNotMine
}

// serveGroups serves /apis without other tenants' groups, and with that of organizations and projects.
func (g *Gateway) serveGroups(r *request) error {
	if !r.isPath("/apis") {
		return errNotMine
	}
	isHidden := func(group string) bool { return group == v1alpha1.ViewsGroup || r.leavesOutOfIndex(group) }
	return g.serveEdited(r, onlyJSON.Replace(r.in.Header.Get("Accept")), func(document []byte) ([]byte, error) {
		var aggregated apidiscoveryv2.APIGroupDiscoveryList
		if err := json.Unmarshal(document, &aggregated); err != nil {
			return nil, err
		}
		if aggregated.Kind == "APIGroupDiscoveryList" {
			shown := slices.DeleteFunc(aggregated.Items, func(g apidiscoveryv2.APIGroupDiscovery) bool {
				return isHidden(g.Name)
			})
			slices.SortStableFunc(shown, func(a, b apidiscoveryv2.APIGroupDiscovery) int {
				return r.rankOf(a.Name) - r.rankOf(b.Name)
			})
			for i := range shown {
				r.addAliasesToGroup(&shown[i])
			}
			aggregated.Items = slices.Concat(shown, []apidiscoveryv2.APIGroupDiscovery{views.AggregatedGroup()})
			return json.Marshal(&aggregated)
		}
		var legacy metav1.APIGroupList
		if err := json.Unmarshal(document, &legacy); err != nil {
			return nil, err
		}
		legacy.Groups = append(
			slices.DeleteFunc(legacy.Groups, func(g metav1.APIGroup) bool { return isHidden(g.Name) }), views.Group())
		slices.SortStableFunc(
			legacy.Groups,
			func(a, b metav1.APIGroup) int { return r.rankOf(a.Name) - r.rankOf(b.Name) },
		)
		return json.Marshal(&legacy)
	})
}

// serveEdited reads the request's path as the caller, and sends the edited document. The API server's ETag and its
// "Cache-Control: public" are for the whole document, so they are replaced.
func (g *Gateway) serveEdited(r *request, accept string, edit func([]byte) ([]byte, error)) error {
	end, err := g.beginBulkRead(r.in.Context(), r)
	if err != nil {
		return err
	}
	defer end()
	response, err := g.getAsCaller(r.in.Context(), r, r.attributes,
		read{path: strings.TrimSuffix(r.in.URL.Path, "/"), accept: accept})
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	document, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	g.chargeRead(r, int64(len(document))*decodingFactor)
	if document, err = edit(document); err != nil {
		return fmt.Errorf("editing %s: %w", r.in.URL.Path, err)
	}
	document = r.withOwnGroups(document)
	header, tag := r.out.Header(), fmt.Sprintf(`"%x"`, sha256.Sum256(document))
	header.Set("ETag", tag)
	header.Set("Cache-Control", "no-cache, private")
	header.Set("Vary", "Accept")
	if r.in.Header.Get("If-None-Match") == tag {
		r.out.WriteHeader(http.StatusNotModified)
		return nil
	}
	header.Set("Content-Type", response.Header.Get("Content-Type"))
	_, err = r.out.Write(document)
	return err
}
