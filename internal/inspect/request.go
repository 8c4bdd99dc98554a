package inspect

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// ParseRequest reads "VERB /path" or "VERB RESOURCE[.GROUP][/SUBRESOURCE] [NAME]".
func ParseRequest(args []string, namespace string) (authorizer.AttributesRecord, error) {
	request := authorizer.AttributesRecord{Verb: strings.ToLower(args[0])}
	if strings.HasPrefix(args[1], "/") {
		if request.Path = args[1]; len(args) > 2 || namespace != "" {
			return request, errors.New("a path has neither a name nor a namespace")
		}
		return request, nil
	}
	resource, subresource, _ := strings.Cut(args[1], "/")
	resource, group, qualified := strings.Cut(resource, ".")
	if !qualified {
		var known bool
		if group, known = groupOf(resource); !known {
			return request, fmt.Errorf("%q is no built-in resource: write its plural in full, or RESOURCE.GROUP",
				resource)
		}
	}
	request.ResourceRequest, request.Namespace, request.Name = true, namespace, strings.Join(args[2:], "")
	request.APIGroup, request.Resource, request.Subresource = group, resource, subresource
	return request, nil
}

// groupOf uses client-go's built-in kinds, because there may be no cluster to ask.
func groupOf(resource string) (string, bool) {
	switch resource {
	case "*":
		return "*", true
	case "users", "groups": // these exist only for impersonation
		return "", true
	case "tenants", "identityproviders", "accesspolicies", "regopolicies", "roletemplates":
		return v1alpha1.Group, true
	case "organizations", "projects":
		return v1alpha1.ViewsGroup, true
	case "customresourcedefinitions":
		return "apiextensions.k8s.io", true
	}
	var groups []string
	for kind := range scheme.Scheme.AllKnownTypes() {
		if plural, _ := meta.UnsafeGuessKindToResource(kind); plural.Resource == resource &&
			kind.Group != "extensions" {
			groups = append(groups, kind.Group)
		}
	}
	if len(groups) == 0 {
		return "", false
	}
	return slices.Min(groups), true // the core group, for events
}

// AsAPIServerWould adds the groups that the API server gives a user, and the tenant's group if tenant is set.
func AsAPIServerWould(given user.Info, tenant string) user.Info {
	who := &user.DefaultInfo{
		Name: given.GetName(), UID: given.GetUID(), Groups: slices.Clone(given.GetGroups()), Extra: given.GetExtra(),
	}
	if tenant != "" {
		who.Groups = append(who.Groups, v1alpha1.TenantGroupPrefix+tenant)
	}
	if namespace, _, err := serviceaccount.SplitUsername(who.Name); err == nil {
		who.Groups = append(who.Groups, serviceaccount.MakeGroupNames(namespace)...)
	}
	if who.Name == user.Anonymous {
		who.Groups = append(who.Groups, user.AllUnauthenticated)
	} else {
		who.Groups = append(who.Groups, user.AllAuthenticated)
	}
	return who
}
