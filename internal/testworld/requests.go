package testworld

import (
	"strings"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// User parses "NAME[@TENANT] [GROUP...] [KEY=VALUE,...]". A key without a slash gets the prefix "tenantgate.io/".
func User(text string) *user.DefaultInfo {
	words := strings.Fields(text)
	name, tenant, placed := strings.Cut(words[0], "@")
	who := &user.DefaultInfo{Name: name, Extra: map[string][]string{}}
	if placed {
		who.Extra[v1alpha1.TenantKey] = []string{tenant}
	}
	for _, word := range words[1:] {
		key, values, isExtra := strings.Cut(word, "=")
		switch {
		case !isExtra:
			who.Groups = append(who.Groups, word)
		case strings.Contains(key, "/"):
			who.Extra[key] = strings.Split(values, ",")
		default:
			who.Extra[v1alpha1.Group+"/"+key] = strings.Split(values, ",")
		}
	}
	if name != user.Anonymous {
		who.Groups = append(who.Groups, user.AllAuthenticated)
	}
	return who
}

// Request reads "VERB /path" or "VERB resource[.group][/subresource] [NAME] [in NAMESPACE]".
func Request(who, text string) authorizer.AttributesRecord {
	text, namespace, _ := strings.Cut(text, " in ")
	words := append(strings.Fields(text), "")
	request := authorizer.AttributesRecord{User: User(who), Verb: words[0]}
	if strings.HasPrefix(words[1], "/") {
		request.Path = words[1]
		return request
	}
	resource, subresource, _ := strings.Cut(words[1], "/")
	request.Resource, request.APIGroup, _ = strings.Cut(resource, ".")
	request.ResourceRequest, request.Subresource = true, subresource
	request.Name, request.Namespace = words[2], namespace
	return request
}
