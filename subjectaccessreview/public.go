package subjectaccessreview

import (
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/policies/tenancy"
)

var (
	publicPaths = []string{
		"/api", "/apis", "/openapi", "/version", "/healthz", "/livez", "/readyz",
		"/.well-known/openid-configuration", "/openid/v1/jwks",
	}
	publicTrees = []string{"/api/", "/apis/", "/openapi/"}

	selfReviews = []schema.GroupResource{
		{Group: "authentication.k8s.io", Resource: "selfsubjectreviews"},
		{Group: "authorization.k8s.io", Resource: "selfsubjectaccessreviews"},
		{Group: "authorization.k8s.io", Resource: "selfsubjectrulesreviews"},
	}
)

// public leaves a request to the cluster's RBAC if it reveals nothing about any tenant.
func public(r *request) *answer {
	if isPublic(r) {
		const reason = "this is public, so the cluster's own RBAC decides"
		return &answer{decision: authorizer.DecisionNoOpinion, reason: reason}
	}
	return nil
}

func isPublic(r *request) bool {
	switch {
	case !r.IsResourceRequest():
		return r.verbIs("get") && isPublicPath(r.GetPath())
	case r.GetSubresource() != "":
		return false
	case !r.reads():
		return r.verbIs("create") && slices.Contains(selfReviews, r.resource)
	case r.resource == configMaps:
		return r.namespace == metav1.NamespacePublic && r.GetName() == "cluster-info"
	case r.resource == clusterRoles:
		return slices.Contains(tenancy.PublicRoles(), r.GetName())
	}
	return tenancy.IsPublicClass(r.resource)
}

func isPublicPath(raw string) bool {
	clean := path.Clean(raw)
	if clean != strings.TrimSuffix(raw, "/") {
		return false // "/apis/../metrics"
	}
	return slices.Contains(publicPaths, clean) ||
		slices.ContainsFunc(publicTrees, func(tree string) bool { return strings.HasPrefix(clean, tree) })
}
