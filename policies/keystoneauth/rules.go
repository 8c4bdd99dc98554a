package keystoneauth

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"k8s.io/apiserver/pkg/authorization/authorizer"
)

// Names is a set of names. It holds the names in List or, if Except is set, all other names.
type Names struct {
	List   []string
	Except bool
}

var all = Names{Except: true}

// Has reports whether the name is in the set.
func (n Names) Has(name string) bool { return slices.Contains(n.List, name) != n.Except }

func listOrAll(list ...string) Names {
	if slices.Contains(list, "*") {
		return all
	}
	return Names{List: list}
}

// Rule allows verbs on resources.
type Rule struct {
	Verbs, APIGroups, Namespaces, Resources Names
	// Coarse is set for the second format (resource_permissions), in which a resource covers its subresources.
	// The first format lists subresources, as in "pods/exec" or "pods/*".
	Coarse bool
}

func (r Rule) covers(request authorizer.Attributes) bool {
	if !r.Verbs.Has(request.GetVerb()) || !r.APIGroups.Has(request.GetAPIGroup()) ||
		!r.Namespaces.Has(request.GetNamespace()) {
		return false
	}
	switch resource, subresource := request.GetResource(), request.GetSubresource(); {
	case r.Coarse:
		return resource == "" || r.Resources.Has(resource)
	case subresource == "":
		return r.Resources.Has(resource)
	default:
		return r.Resources.Has(resource+"/*") || r.Resources.Has(resource+"/"+subresource)
	}
}

// PathRule allows verbs on one path, or on all with a prefix.
type PathRule struct {
	Verbs    Names
	Path     string
	IsPrefix bool
}

func (r PathRule) covers(request authorizer.Attributes) bool {
	path := request.GetPath()
	return r.Verbs.Has(request.GetVerb()) && (path == r.Path || r.IsPrefix && strings.HasPrefix(path, r.Path))
}

// permissionRule reads "namespace/resource". It returns nil for a key that k8s-keystone-auth skips.
func permissionRule(key string, verbs []string) (*Rule, error) {
	halves := strings.Split(strings.ToLower(key), "/")
	if len(halves) != 2 {
		return nil, nil
	}
	namespace := strings.TrimSpace(halves[0])
	namespaces, namespacesErr := parseHalf(namespace)
	resources, resourcesErr := parseHalf(strings.TrimSpace(halves[1]))
	if err := cmp.Or(namespacesErr, resourcesErr); err != nil {
		return nil, fmt.Errorf("%q: %w", key, err)
	}
	// Only a bare "*" covers cluster-scoped requests.
	if namespaces.Except && namespace != "*" {
		namespaces.List = append(namespaces.List, "")
	} else {
		namespaces.List = slices.DeleteFunc(namespaces.List, func(name string) bool { return name == "" })
	}
	lowered := make([]string, len(verbs))
	for i, verb := range verbs {
		lowered[i] = strings.ToLower(verb)
	}
	return &Rule{
		Verbs: listOrAll(lowered...), APIGroups: all, Namespaces: namespaces, Resources: resources, Coarse: true,
	}, nil
}

var plainName = regexp.MustCompile(`^[a-z0-9.-]+$`)

// parseHalf reads x, *, !x, ['a','b'] or !['a','b'].
func parseHalf(half string) (Names, error) {
	written, negated := strings.CutPrefix(half, "!")
	list := []string{written}
	if strings.HasPrefix(written, "[") {
		isOneList := strings.Index(written, "]") == len(written)-1
		if !isOneList || json.Unmarshal([]byte(strings.ReplaceAll(written, "'", `"`)), &list) != nil {
			return Names{}, nil
		}
	}
	switch {
	case !negated:
		return listOrAll(list...), nil
	case slices.Contains(list, "*"):
		return Names{}, nil
	case slices.ContainsFunc(list, func(name string) bool { return !plainName.MatchString(name) }):
		return Names{}, errors.New("nothing has the name after the \"!\", so it would exclude nothing: " +
			"write !name or !['a','b'], with no space or glob")
	}
	return Names{List: list, Except: true}, nil
}
