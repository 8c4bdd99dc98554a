package admission

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tenantgate/tenantgate/api/refusal"
)

// matchesName reports whether a name matches a pattern, in which "*" stands for any run of characters.
func matchesName(pattern, name string) bool {
	// The "*" of path.Match stops at a slash, which keys and load balancer classes can contain.
	matched, _ := path.Match(strings.ReplaceAll(pattern, "/", " "), strings.ReplaceAll(name, "/", " "))
	return matched
}

// expand fills in the variables of a setting of the namespace's tenant.
func (r *request) expand(setting string) string { return r.place.Tenant.Expand(setting, r.namespace) }

// anyMatches reports whether an entry of one of the tenant's lists matches a value.
func (r *request) anyMatches(list []string, value string, matches func(pattern, value string) bool) bool {
	return slices.ContainsFunc(list, func(entry string) bool { return matches(r.expand(entry), value) })
}

// describe shows one of the tenant's lists in a refusal.
func (r *request) describe(list []string) string {
	const shown = 10
	if len(list) == 0 {
		return "none"
	}
	text := r.expand(fmt.Sprintf("%q", list[:min(len(list), shown)]))
	if len(list) > shown {
		text += fmt.Sprintf(" and %d more", len(list)-shown)
	}
	return text
}

// A classList is one of the lists of classes in spec.allow, with what a refusal says about it.
type classList struct {
	kind, field string
	allowed     []string
	// byDefault is the tenant's default class, which is always allowed.
	byDefault string
}

// classFaults judges the class of an object. An empty name stands for an object that has no class.
func (r *request) classFaults(list classList, name string) faults {
	tenant := r.place.Tenant.Name
	switch {
	case list.allowed == nil, name != "" && name == r.expand(list.byDefault),
		r.anyMatches(list.allowed, name, matchesName):
		return nil
	case name == "":
		return faults{*refusal.ClassRequired.With(tenant, list.kind, r.describe(list.allowed), list.field)}
	}
	return faults{*refusal.ClassNotAllowed.With(tenant, list.kind, name, r.describe(list.allowed), list.field)}
}

// statedClassFaults judges a class that an object can name in an annotation and in a field. Controllers differ in which
// of the two they prefer, so both are judged. With neither, the object gets the tenant's default or the cluster's.
func (r *request) statedClassFaults(
	list classList, keys objectKeys, annotation string, field *string, clusterDefault string,
) (found faults) {
	annotated, isAnnotated := keys.Annotations[annotation]
	if isAnnotated {
		found = r.classFaults(list, annotated)
	}
	if field != nil {
		return append(found, r.classFaults(list, *field)...)
	} else if !isAnnotated {
		return r.classFaults(list, cmp.Or(r.expand(list.byDefault), clusterDefault))
	}
	return found
}
